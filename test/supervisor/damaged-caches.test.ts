import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

const editing = ['delegate', 'edit it', '--exec', 'echo more >> a.txt'];
const completed = { state: 'completed', patch: { files: [{ path: 'a.txt', added: 1, removed: 0 }] } };
const emptyAll = (paths) => `find ${paths} -type f -exec truncate -s 0 {} +`;
const inHome = (box, script) => execa('sh', ['-ec', script], { cwd: box.home });

const damages = {
  claim: ': > "$(echo repos/*/pool/1)/claim.json"',
  filling: emptyAll('repos/*/pool/1/filling.json'),
  "slot's index": emptyAll('repos/*/pool/1/index'),
  "store's index": emptyAll('repos/*/store/index'),
  'emptied objects': emptyAll('repos/*/store/objects'),
  'removed objects': 'rm -rf repos/*/store/objects/*',
  'whole store': emptyAll('repos/*/store'),
};

test.each(Object.entries({ ...damages, 'run list': emptyAll('projects checkouts'), indexes: 'rm -r projects agents' }))(
  'agents are found and started after damage to the %s',
  async (_, script) => {
    const box = sandbox({
      config: { subagents: { auto_failover: true }, features: { swarm: { models: ['scripted'] } } },
    });
    await box.json(editing);
    await box.json(['shutdown']);
    await inHome(box, `${script}; : > supervisor/routes.json`);
    expect(await box.json(['show', 1])).toMatchObject([completed]);
    expect(await box.json(['ls'])).toMatchObject([completed]);
    await box.json(editing);
    expect(await box.json(['ls'])).toMatchObject([completed, completed]);
    await box.json(['apply', 2]);
    expect(box.read('a.txt')).toBe('one\nmore\n');
  },
);

test.each(Object.entries(damages))("a working agent's edit outlives damage to the %s", async (_, script) => {
  const box = sandbox();
  const gate = box.gate('go');
  await box.json([
    'delegate',
    'edit it',
    '--exec',
    `echo more >> a.txt; touch $SIGNALS/edited; ${gate.command}`,
    '--detach',
  ]);
  await box.signalled('edited');
  await inHome(box, script);
  await box.json(['delegate', 'another', '--exec', 'echo other > a.txt']);
  await box.json(['gc', '--older-than', '0s']);
  await gate.open();
  expect(await box.json(['wait', 1])).toMatchObject([completed]);
});

test('gc frees an idle worktree whose claim is damaged', async () => {
  const box = sandbox();
  const [{ cwd }] = await box.json(editing);
  await box.json(['shutdown']);
  box.write(join(dirname(cwd), 'claim.json'), '');
  expect(await box.json(['gc', '--older-than', '0s'])).toMatchObject([{ worktrees: [cwd] }]);
});

test('gc collects a store whose objects are damaged', async () => {
  const box = sandbox();
  await box.json(editing);
  await box.json(['shutdown']);
  await inHome(box, `${damages['emptied objects']}; touch -d 2001-01-01 repos/*/store/refs/trees/*`);
  await box.json(['gc']);
  expect(await box.json(editing)).toMatchObject([completed]);
});

test("an apply's damaged journal is named once", async () => {
  const box = sandbox();
  await box.json([...editing, '--apply']);
  await inHome(box, ': > "applying/$(ls apply-locks).json"');
  expect(await box.mu(['ls'])).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('is damaged') });
  expect(await box.mu(['ls'])).toMatchObject({ exitCode: 0, stderr: '' });
});
