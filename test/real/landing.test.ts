import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { outcomes } from '../support/landing.ts';
import { parseLines } from '../support/sandbox.ts';
import { gate } from './support/model-server.ts';
import { realSandbox } from './support/real-sandbox.ts';

const files = {
  'lib.sh': 'greet() { echo hello; }\n',
  'test.sh': 'set -e\n. ./lib.sh\nfor file in use-*.sh; do test ! -f $file || . ./$file; done\n',
  'notes.md': 'Notes\n',
};
const shell = (command, message) => [{ shell: command }, { say: `Done.\n\nCOMMIT: ${message}` }];

test.each([
  ['claude', 'codex'],
  ['opencode', 'gemini'],
])(
  '%s and %s land a diamond with a textual conflict, and one that only the check reveals',
  async (one, other) => {
    const box = await realSandbox({ files });
    const userHasEdited = gate();
    const twice = (first, second) =>
      box.model.script([...shell(first, 'Change it'), ...shell(second, 'Change it well')]);
    const talks = {
      caller: box.model.script(shell('echo greet > use-cli.sh', 'Greet')),
      schema: box.model.script(shell('echo orders > schema.txt', 'Add the schema')),
      api: box.model.script(shell('sed -i s/greet/welcome/ lib.sh', 'Rename greet')),
      import: box.model.script(shell('echo imported >> schema.txt', 'Import orders')),
      docs: twice('echo both >> schema.txt', 'echo welcome > use-cli.sh'),
      notes: twice('echo "Notes on orders" > notes.md', 'cat notes.md; echo "My notes on orders" > notes.md'),
    };
    Object.assign(talks.notes.steps[0], { hold: userHasEdited.opened });
    const task = (title, model, needs: string[] = []) => ({
      title,
      model,
      needs,
      role: 'worker',
      instructions: `${talks[title].marker} Do ${title}.`,
    });
    const tasks = [
      task('caller', other),
      task('schema', one),
      task('api', other, ['schema']),
      task('import', one, ['schema']),
      task('docs', other, ['api', 'import']),
      task('notes', one),
    ];
    const landing = box.mu([
      'delegate',
      '--file',
      box.write('../plan.yaml', stringify({ tasks })),
      '--check',
      'sh test.sh',
      '--land',
      '--json',
    ]);
    await talks.notes.request(0);
    box.write('notes.md', 'My notes\n');
    userHasEdited.open();

    const { stdout, stderr, exitCode } = await landing;
    expect(exitCode, stdout + stderr).toBe(0);
    expect(outcomes(parseLines(stdout).at(-1))).toEqual([
      'landed',
      'landed',
      'landed',
      'landed',
      'repaired',
      'repaired',
    ]);
    expect(['notes.md', 'schema.txt', 'use-cli.sh'].map(box.read)).toEqual([
      'My notes on orders\n',
      'orders\nimported\nboth\n',
      'welcome\n',
    ]);
    // Each author's own conversation has its first turn, and then the markers or the failure.
    const [notes, docs] = [talks.notes, talks.docs].map(({ requests }) => requests.at(-1)?.body);
    expect(notes).toMatch(/Do notes.*Notes on orders.*merge has conflicts.*=======/s);
    expect(docs).toMatch(/Do docs.*echo both.*They fail the check.*greet: not found/s);
    expect(`${notes}${docs}`).not.toContain('another session');
  },
  240_000,
);
