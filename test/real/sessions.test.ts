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
  writeFiles(box.env.HOME, allowing);
  const talk = box.model.script([{ say: 'The first answer.' }, { say: 'The second answer.' }]);
  await box.json(['-p', talk.marker]);
  await box.json(['shutdown']);
  return { box, talk };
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
  const { box, talk } = await chatWithRules();
  const rollout = readdirSync(join(box.env.HOME, '.codex/sessions'), { recursive: true }).join('\n');
  const [, id] = /([\w-]{36})\.jsonl/.exec(rollout) ?? [];
  await execa('codex', ['exec', 'resume', id, 'Go on.'], { cwd: box.repo, env: box.env, extendEnv: false, input: '' });
  expect(talk.requests[1]?.body).toContain('The first answer.');
});
