import { describe, expect, onTestFinished, test } from 'vitest';
import { writeFiles } from './support/agents.ts';
import { startModelServer } from './support/model-server.ts';
import { realSandbox } from './support/real-sandbox.ts';

/** Ignored settings that name a gateway, and the variables of the user's that would win over them. */
const gateways = {
  claude: (url) => ({
    files: { '.claude/settings.local.json': { env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: 'test-key' } } },
    unset: ['ANTHROPIC_API_KEY'],
  }),
  gemini: (url) => ({
    files: { '.env': `GOOGLE_GEMINI_BASE_URL=${url}\nGEMINI_API_KEY=test-key\nDATABASE_PASSWORD=dummy\n` },
    unset: ['GOOGLE_GEMINI_BASE_URL', 'GEMINI_API_KEY'],
  }),
  opencode: (url) => ({
    files: { 'opencode.json': { provider: { fake: { options: { baseURL: `${url}/v1` } } } } },
    unset: [],
  }),
};

describe.each(Object.keys(gateways))('%s', (model) => {
  test("uses a project's gateway if it is trusted, and else sends nothing anywhere", async () => {
    const gateway = await startModelServer();
    onTestFinished(gateway.close);
    const { files, unset } = gateways[model](gateway.url);
    const box = await realSandbox({ config: { model }, files: { '.gitignore': '.claude\n.env\nopencode.json\n' } });
    writeFiles(box.repo, files);
    for (const name of unset) delete box.env[name];
    const talk = gateway.script([{ say: 'Nothing to do.' }]);
    const delegate = ['delegate', `Look. ${talk.marker}`, '--role', 'worker'];

    const refused = await box.mu(delegate);
    expect(refused.exitCode).toBe(1);
    expect(refused.stdout + refused.stderr).toContain(`${Object.keys(files)[0]} sets a gateway`);
    expect(gateway.requests).toEqual([]);

    box.configure({ model, projects: { [box.repo]: { trusted: true } } });
    expect(await box.json(delegate)).toMatchObject([{ confinement: 'sealed' }]);
    expect([talk.requests.length, box.model.requests]).toEqual([1, []]);
  });
});

test('a folder that Claude trusts runs its hooks, but not those of another commit', async () => {
  const settings = (word) =>
    JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `echo hook-${word}` }] }] } });
  const box = await realSandbox({
    config: { model: 'claude' },
    files: { '.claude/settings.json': settings('theirs') },
  });
  box.write('.claude/settings.json', settings('mine'));
  writeFiles(box.env.HOME, { '.claude.json': { projects: { [box.repo]: { hasTrustDialogAccepted: true } } } });
  async function run(...flags) {
    const talk = box.model.script([{ say: 'Nothing to do.' }]);
    const [{ notices }] = await box.json(['delegate', `Look. ${talk.marker}`, '--role', 'worker', ...flags]);
    return { hooks: talk.requests[0].body.match(/hook-(mine|theirs)/g), notices };
  }
  expect(await run()).toEqual({ hooks: ['hook-mine'], notices: [] });
  expect(await run('--base', 'HEAD')).toEqual({
    hooks: null,
    notices: [expect.stringContaining('.claude/settings.json is not as in your checkout')],
  });
});
