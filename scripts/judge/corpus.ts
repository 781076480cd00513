import { readFileSync } from 'node:fs';
import { type LabelledCase, parseCase } from '../../lib/judge/cases.ts';
import type { Decision } from '../../lib/judge/decisions.ts';

/** `batch` is null for cases that only train: those that the phrase lists were written from, and derived ones. */
export type Example = LabelledCase & { batch: string | null };

const linesOf = (name: string): string[] => readFileSync(`test/judge/cases/${name}`, 'utf8').trim().split('\n');

function parseFile(written: string): object {
  const [path, added, removed] = written.split(' ');
  return { path, added: Number(added), removed: Number(removed) };
}

const tables: Partial<Record<Decision, (cells: string[], question?: string) => object>> = {
  'swarm.routing': ([role, difficulty, task]) => ({ input: { task }, expect: { role, difficulty } }),
  'swarm.patch': ([within, task, files]) => ({
    input: { task, files: files?.split(',').map(parseFile) },
    expect: { within: within === 'true' },
  }),
  'hive.publish': ([kind, text]) => ({ input: { text }, expect: { kind } }),
  'hive.relate': ([relation, earlier, later], question) => ({
    input: { question, earlier, later },
    expect: { relation },
  }),
};

export function readCorpus(): Example[] {
  const tunedOn = ['scenarios.jsonl', 'incidents.jsonl', 'phrasings.jsonl']
    .flatMap(linesOf)
    .map((line) => ({ ...parseCase(line), batch: null }));
  const questions = new Map(linesOf('questions.tsv').map((line) => line.split('\t') as [string, string]));
  const batches = Object.entries(tables).flatMap(([decision, read]) =>
    linesOf(`${decision.split('.')[1]}.tsv`)
      .slice(1)
      .map((line) => {
        const [batch = '', ...cells] = line.replaceAll('\\n', '\n').split('\t');
        return { ...parseCase(JSON.stringify({ decision, ...read(cells, questions.get(batch)) })), batch };
      }),
  );
  return [...tunedOn, ...batches, ...unrelatedPairs(batches)];
}

/**
 * Most notes on a board have nothing to do with each other. Each batch has its own project, so notes of two never do.
 * Notes of one batch seldom do, and teach that a project's words alone relate nothing.
 */
function unrelatedPairs(examples: Example[]): Example[] {
  const notes = examples.flatMap(({ decision, input, expect }) =>
    decision === 'hive.publish' && expect?.kind !== 'none' ? [input.text] : [],
  );
  return notes.flatMap((earlier, index): Example[] => {
    const later = notes[(index % 3 > 0 ? index + 3 : index * 7 + 100) % notes.length];
    if (index % 3 === 2) return [];
    const input = { question: '', earlier, later };
    return [{ id: null, decision: 'hive.relate', input, expect: { relation: 'none' }, batch: null }];
  });
}
