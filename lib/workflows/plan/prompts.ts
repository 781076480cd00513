import { envelope } from '../../util/envelope.ts';
import { paragraphs } from '../../util/plain.ts';

const example = `tasks:
  - title: schema
    role: worker
    instructions: |
      Add an orders table in db/schema.sql, with ...
    check: npm test -- db
  - title: api
    role: worker
    needs: [schema]
    instructions: |
      In src/routes/orders.ts, serve ...
    check: npm test -- routes`;

/** `check` is the command that the user tests with, if mu knows it. */
export function planningTask(goal: string, check: string | null): string {
  return paragraphs(
    'Read the code, and split this goal into tasks for coding agents:',
    envelope('context', { name: 'goal' }, goal),
    [
      '- Keep each task small. Tasks that can run at the same time must touch different files. A small goal is one task.',
      "- An agent sees only its own task's instructions, so they must stand alone: the files, the change, and the names that other tasks rely on.",
      '- `needs` lists the titles of the tasks whose work this one builds on. It starts from their files and reports. Leave out needs that only fix an order.',
      `- \`check\` is a shell command that must pass once the task and its needs are done. Use the project's own test commands${check ? `, such as \`${check}\`` : ''}.`,
      '- Use no keys but those of the example. Put risks and assumptions in YAML comments.',
    ].join('\n'),
    `Your last message is this file, in YAML, and nothing else:\n\n${example}`,
  );
}

export const correction = (problem: string): string =>
  `Your answer is not a valid task file.\n\n${envelope('check_output', {}, problem)}\n\nGive the whole corrected file, and nothing else.`;
