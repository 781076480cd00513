import type { Environment } from './environment.ts';

type Span = [start: number, end: number];
type Scanner = (text: string) => Promise<Span[]>;

/** What the rule set lacks, or matches only when whole. The group is the secret. Each takes linear time. */
const extraPatterns = [
  /:\/\/[^\s:/@]{0,256}:(?!\$)([^\s/]{1,256})@/dg,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:(?:\s|\\[rn]){1,20}(?:(?:Proc-Type|DEK-Info): \S+|[\w+/=]{16,}|[\w+/=]+(?=(?:\s|\\[rn]){1,20}-----END)|-----END [A-Z ]{0,40}-----))+)/dg,
  /(?<![\w-])(sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})|gh[pousr]_\w{30,}|AIza[\w-]{35}|glpat-[\w-]{20,}|hf_[A-Za-z]{34}|[sr]k_live_\w{20,})/dg,
  /(?<![\w-])(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})/dg,
  /(?:authorization["']?: *["']?(?:bearer|basic|token) |_authToken=)([\w.~+/=-]{12,})/dgi,
  /secret_?access_?key["']? {0,20}[:=] {0,20}["']?([A-Za-z0-9/+]{40})/dgi,
];

/** The first obeys comments in the text. The others hide a whole address, where its password is enough. */
const skippedRules = /filter-comments|basicauth|database-connection-string/;

const secretName = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|PASSPHRASE|CREDENTIALS?|PAT)(_|$)/i;

let scanner: Promise<Scanner> | undefined;

/** Calls secretlint's rules directly: its engine adds timing marks that a long-lived process would never free. */
async function loadScanner(): Promise<Scanner> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  const used = rules.filter((rule) => !skippedRules.test(rule.meta.id));
  return async (content) => {
    const spans: Span[] = [];
    const context = {
      createTranslator: () => (_id: string, data: object) => data,
      report({ message, range: [start, end] }: { message: { KEY?: string }; range: Span }) {
        // The AWS rule gives the secret's length from where its label starts.
        const shift = Math.max(0, content.slice(start, end + 200).indexOf(message.KEY ?? ''));
        spans.push([start + shift, end + shift]);
      },
    };
    for (const rule of used) await rule.create(context, { enableIDScanRule: true }).file({ content });
    return spans;
  };
}

function secretValues(env: Environment): string[] {
  // Short values, plain numbers and paths are settings, and hiding them would garble ordinary text.
  const isSecret = ([name, value]: [string, string]): boolean =>
    (secretName.test(name) || /PASSWORD$/.test(name)) &&
    !/_(FILE|PATH|DIR|URL|NAME|\d+)$/.test(name) &&
    value.length >= 8 &&
    !/^(\d+|~?(\/[\w.-]+){2,})$/.test(value);
  return Object.entries(env).flatMap((entry) => (isSecret(entry) ? [entry[1]] : []));
}

function spansOf(value: string, text: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length)) {
    spans.push([at, at + value.length]);
  }
  return spans;
}

/** The text with each credential replaced by `[redacted]`, including the values of secret variables in `env`. */
export async function redact(text: string, env: Environment = {}): Promise<string> {
  scanner ??= loadScanner();
  const spans = [
    ...(await (await scanner)(text)),
    ...extraPatterns.flatMap((pattern) => Array.from(text.matchAll(pattern), (match) => match.indices?.[1] as Span)),
    ...secretValues(env).flatMap((value) => spansOf(value, text)),
  ];
  let result = '';
  let done = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= done) result += `${text.slice(done, start)}[redacted]`;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
