import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { writeFiles } from './support/agents.ts';
import { realSandbox } from './support/real-sandbox.ts';

const allowing = { '.codex/rules/default.rules': 'prefix_rule(pattern=["touch"], decision="allow")\n' };
const denying = { '.codex/rules/more.rules': 'prefix_rule(pattern=["rm"], decision="forbidden")\n' };

async function chatWithRules() {
  const box = await realSandbox({ config: { model: 'codex' } });
  const codex = (...args) => execa('codex', args, { cwd: box.repo, env: box.env, extendEnv: false, input: '' });
  // This makes the user's database, in which each session's path is recorded.
  await codex('exec', 'Say hello.');
  writeFiles(box.env.HOME, allowing);
  const talk = box.model.script([{ say: 'The first answer.' }, { say: 'The second answer.' }]);
  await box.json(['-p', talk.marker]);
  await box.json(['shutdown']);
  return { box, talk, codex };
}

test.each([
  ['the same', {}],
  ['changed', denying],
])("--continue reopens Codex's own session when the user's stored rules are %s", async (_, rules) => {
  const { box, talk } = await chatWithRules();
  writeFiles(box.env.HOME, rules);
  expect(await box.json(['--continue', '-p', 'Go on.'])).toMatchObject([{ result: 'The second answer.' }]);
  expect(talk.requests[1]?.body).toContain('The first answer.');
  expect(talk.requests[1]?.body).not.toContain('This conversation is being continued');
});

test("the user's own Codex reopens a session that mu made with stored rules", async () => {
  const { box, talk, codex } = await chatWithRules();
  const rollouts = readdirSync(join(box.env.HOME, '.codex/sessions'), { recursive: true }).map(String).sort();
  const [, id] = /([\w-]{36})\.jsonl$/.exec(rollouts.at(-1)) ?? [];
  await codex('exec', 'resume', id, 'Go on.');
  expect(talk.requests[1]?.body).toContain('The first answer.');
});
