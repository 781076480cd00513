import { isCollection, isMap, isNode, isPair, isScalar, parseDocument } from 'yaml';
import type * as z from 'zod/mini';
import { messageOf } from '../../util/errors.ts';
import { FileError } from '../user-file.ts';
import { explainSyntaxError, findLostText, quotingAdvice } from './yaml-mistakes.ts';

type KeyPath = readonly PropertyKey[];

export interface YamlFile {
  /** Every scalar in the value is text or null. */
  value: unknown;
  errorAt(path: KeyPath, problem: string): FileError;
  check<T extends z.ZodMiniType>(schema: T, value?: unknown): z.output<T>;
}

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** The text without its byte-order mark and carriage returns. */
export const plainLines = (text: string): string => text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');

/** The offset of the deepest key or item of `path` that the file has. */
function offsetOf(node: unknown, [step, ...rest]: KeyPath): number | undefined {
  if (step === undefined || !isCollection(node)) return undefined;
  const item = isMap(node)
    ? node.items.find(({ key }) => isScalar(key) && String(key.value).toLowerCase() === String(step).toLowerCase())
    : node.items[Number(step)];
  const [start, value] = isPair(item) ? [item.key, item.value] : [item, item];
  return offsetOf(value, rest) ?? (isNode(start) ? start.range?.[0] : undefined);
}

function nameOf(path: KeyPath): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return path.length ? `"${steps.join('').replace(/^\./, '')}"` : 'the file';
}

export function parseYamlFile(source: string, file: string): YamlFile {
  const text = plainLines(source);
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
  if (flaw) throw fail(flaw.pos[0], explainSyntaxError(flaw, text.split('\n')[lineAt(text, flaw.pos[0]) - 1] ?? ''));
  const loss = findLostText(document, text);
  if (loss) throw fail(...loss);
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
