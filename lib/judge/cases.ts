import { z } from 'zod';
import { MuError } from '../util/errors.ts';
import type { Case, Decision, Decisions } from './decisions.ts';

export type LabelledCase = Case & { id: string | number | null; expect?: Record<string, string | boolean> };

const text = z.string();
const lineCount = z.number().nonnegative().nullable().default(null);
const noteKind = z.enum(['finding', 'dead_end', 'decision', 'blocker', 'correction', 'dispute']);

const inputs: { [D in Decision]: z.ZodType<Decisions[D]['input']> } = {
  'swarm.routing': z.object({
    task: text,
    roles: z.array(z.object({ name: text, description: text, readOnly: z.boolean().default(false) })).optional(),
  }),
  'swarm.patch': z.object({
    task: text,
    files: z.array(z.object({ path: text, added: lineCount, removed: lineCount })),
  }),
  'hive.publish': z.object({ question: text.default(''), angle: text.default(''), text }),
  'hive.deliver': z.object({
    question: text.default(''),
    note: z.object({ kind: noteKind.default('finding'), text }),
    angle: text,
    recent: text.default(''),
    files: z.array(text).optional(),
  }),
  'hive.relate': z.object({
    question: text.default(''),
    earlier: text,
    later: text,
    sameAuthor: z.boolean().optional(),
  }),
};

const envelope = z.object({
  id: z.union([text, z.number()]).nullable().default(null),
  decision: z.enum(Object.keys(inputs) as Decision[]),
  input: z.looseObject({}),
  expect: z.record(text, z.union([text, z.boolean()])).optional(),
});

/** Reads one line of `{"id", "decision", "input", "expect"}`, where `id` and `expect` are optional. */
export function parseCase(line: string): LabelledCase {
  const parsed = validate(envelope, parseJson(line), []);
  return { ...parsed, input: validate<unknown>(inputs[parsed.decision], parsed.input, ['input']) } as LabelledCase;
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    throw new MuError('usage', 'The case is not JSON; write one {"id", "decision", "input"} object a line.');
  }
}

function validate<T>(schema: z.ZodType<T>, value: unknown, parent: string[]): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = [...parent, ...(issue?.path ?? [])].join('.') || 'shape';
  throw new MuError('usage', `The case has a bad ${field} (${issue?.message}); see docs/judge.md for its fields.`);
}
