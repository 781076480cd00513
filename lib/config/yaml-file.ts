import { type Document, isCollection, isMap, isNode, isPair, isScalar, parseDocument, visit } from 'yaml';
import type * as z from 'zod/mini';
import { MuError, messageOf } from '../os/errors.ts';

export class FileError extends MuError {
  readonly line: number | null;
  /** The message without the file and line. */
  readonly problem: string;

  constructor(file: string, line: number | null, problem: string) {
    const sentence = /[.?]$/.test(problem) ? problem : `${problem}.`;
    super('usage', `${file}${line ? `:${line}` : ''}: ${sentence}`);
    this.line = line;
    this.problem = sentence;
  }
}

export type KeyPath = readonly PropertyKey[];

export interface YamlFile {
  /** Every scalar in it is text or null. */
  value: unknown;
  errorAt(path: KeyPath, problem: string): FileError;
  check<T extends z.ZodMiniType>(schema: T, value?: unknown): z.output<T>;
}

const quotingAdvice = 'put text that has ": " or starts with a symbol in quotes, and check the indentation';
const syntaxProblems: Record<string, string> = {
  TAB_AS_INDENT: 'this line is indented with a tab; use spaces',
  DUPLICATE_KEY: 'this key is given twice; remove one',
  MULTIPLE_DOCS: 'a second YAML document starts here; remove the "---" or split the file',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; use single quotes',
  TAG_RESOLVE_FAILED: 'YAML reads a leading "!" as a tag; put the text in quotes',
};
const proseKeys = ['instructions', 'focus', 'question', 'prompt', 'constraints'];

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** The text without its byte-order mark and carriage returns. */
export function plainLines(text: string, file: string): string {
  const garbled = text.search(/[\0\uFFFD]/);
  if (garbled >= 0) throw new FileError(file, lineAt(text, garbled), 'this is not UTF-8 text; save the file as UTF-8');
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** Where ` #` seems to belong to a sentence, as in `Fix issue #12`, although YAML starts a comment there. */
function findCutText(document: Document, text: string): number | undefined {
  let offset: number | undefined;
  visit(document, {
    Scalar(_, node, ancestors) {
      const end = node.range?.[1] ?? 0;
      if (node.type !== 'PLAIN' || !node.source || !text.startsWith(' #', end)) return;
      const isProse = proseKeys.includes(String(ancestors.findLast(isPair)?.key));
      const hugsWord = /\S/.test(text.charAt(end + 2));
      if (isProse ? hugsWord || !/[.!?]$/.test(node.source) : hugsWord && node.source.includes(' ')) offset ??= end;
    },
  });
  return offset;
}

/** The offset of the deepest key or item of `path` that the file has. */
function offsetOf(node: unknown, [step, ...rest]: KeyPath): number | undefined {
  if (step === undefined || !isCollection(node)) return undefined;
  const item = isMap(node)
    ? node.items.find(({ key }) => isScalar(key) && key.value === step)
    : node.items[Number(step)];
  const [start, value] = isPair(item) ? [item.key, item.value] : [item, item];
  return offsetOf(value, rest) ?? (isNode(start) ? start.range?.[0] : undefined);
}

function nameOf(path: KeyPath): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return path.length ? `"${steps.join('').replace(/^\./, '')}"` : 'the file';
}

export function parseYamlFile(source: string, file: string): YamlFile {
  const text = plainLines(source, file);
  const document = parseDocument(text, {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  });
  const fail = (offset: number, problem: string): FileError => new FileError(file, lineAt(text, offset), problem);
  const errorAt: YamlFile['errorAt'] = (path, problem) =>
    fail(offsetOf(document.contents, path) ?? 0, `${nameOf(path)} ${problem}`);

  const [flaw] = [...document.errors, ...document.warnings];
  if (flaw) throw fail(flaw.pos[0], syntaxProblems[flaw.code] ?? `invalid YAML (${flaw.message}); ${quotingAdvice}`);
  const cut = findCutText(document, text);
  if (cut) throw fail(cut, '" #" starts a comment and cuts this text short; put the text in quotes');
  let value: unknown;
  try {
    value = document.toJS() ?? {};
  } catch (error) {
    // An unquoted `*.ts` is an alias that leads nowhere.
    throw fail(text.search(/[:,[-] *\*/), `invalid YAML (${messageOf(error)}); ${quotingAdvice}`);
  }

  const check: YamlFile['check'] = (schema, input = value) => {
    const result = schema.safeParse(input, { reportInput: true });
    if (result.success) return result.data;
    const { issues } = result.error;
    // A misspelt key explains a missing one.
    const unknown = issues.find((issue) => issue.code === 'unrecognized_keys');
    if (unknown) throw errorAt([...unknown.path, ...unknown.keys.slice(0, 1)], unknown.message);
    const { path, message, input: found } = issues[0] as z.core.$ZodIssue;
    const isAbsent = path.reduce<unknown>((parent, step) => Object(parent)[step], input) == null && found == null;
    throw errorAt(path, isAbsent ? 'has no value; give it one' : message);
  };
  return { value, errorAt, check };
}
