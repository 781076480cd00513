import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Environment } from './environment.ts';

export type Span = [start: number, end: number];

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

const usedRules = rules.filter((rule) => !skippedRules.test(rule.meta.id));

/** Calls secretlint's rules directly: its engine adds timing marks that a long-lived process would never free. */
function scan(content: string): Span[] {
  const spans: Span[] = [];
  const context = {
    createTranslator: () => (_id: string, data: object) => data,
    report({ message, range: [start, end] }: { message: { KEY?: string }; range: Span }) {
      // The AWS rule gives the secret's length from where its label starts.
      const shift = Math.max(0, content.slice(start, end + 200).indexOf(message.KEY ?? ''));
      spans.push([start + shift, end + shift]);
    },
  };
  for (const rule of usedRules) rule.create(context, { enableIDScanRule: true }).file({ content });
  return spans;
}

/** The values of the variables that look like credentials. */
export function secretValues(env: Environment): string[] {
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

/** Where `text` has a credential of a known form, or one of `secrets`. */
export function findCredentials(text: string, secrets: string[]): Span[] {
  return [
    ...scan(text),
    ...extraPatterns.flatMap((pattern) => Array.from(text.matchAll(pattern), (match) => match.indices?.[1] as Span)),
    ...secrets.flatMap((value) => spansOf(value, text)),
  ].sort((a, b) => a[0] - b[0]);
}

/** The text from `from` on, with `[redacted]` for each of the sorted spans. */
export function hideSpans(text: string, spans: Span[], from = 0): string {
  let result = '';
  let done = from;
  for (const [start, end] of spans) {
    if (end > done && (start >= done || done === from))
      result += `${text.slice(done, Math.max(start, done))}[redacted]`;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

/** The text with each credential replaced by `[redacted]`, including the values of secret variables in `env`. */
export function redact(text: string, env: Environment = {}): string {
  return hideSpans(text, findCredentials(text, secretValues(env)));
}

/** Redacts every string in a JSON value. */
export function redactAll<T>(value: T, secrets: string[]): T {
  const hide = (_key: string, part: unknown): unknown =>
    typeof part === 'string' ? hideSpans(part, findCredentials(part, secrets)) : part;
  return JSON.parse(JSON.stringify(value, hide));
}
