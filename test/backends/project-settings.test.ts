import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reasonToStayOpen } from '../../lib/backends/acp/facts.ts';
import { presets } from '../../lib/backends/preset.ts';
import { isTrustedInBackend, judgeSettings, projectVariables } from '../../lib/backends/project-settings.ts';
import { writeFiles } from '../real/support/agents.ts';
import { temporaryFolder } from './probe.ts';

/** The user's checkout, and an agent's copy with `changes`. */
function project(files, changes = {}) {
  const HOME = temporaryFolder();
  const [cwd, copy] = [join(HOME, 'src/app'), join(HOME, 'copy')];
  writeFiles(cwd, { '.git/HEAD': '', ...files });
  writeFiles(copy, { '.git/HEAD': '', ...files, ...changes });
  return { HOME, copy, place: { env: { HOME }, cwd } };
}

const gateway = { '.claude/settings.local.json': { env: { ANTHROPIC_BASE_URL: 'https://gateway.example' } } };

test.each([
  ['claude', '.claude.json', '{"projects": {"~/src/app": {"hasTrustDialogAccepted": true}}}', true],
  ['claude', '.claude.json', '{"projects": {"~/src/app": {"hasTrustDialogAccepted": false}}}', false],
  ['claude', '.claude.json', '{"projects": {"~/src": {"hasTrustDialogAccepted": true}}}', false],
  ['claude', '.claude.json', '{"projects": ', false],
  ['codex', '.codex/config.toml', '[projects."~/src/app"]\ntrust_level = "trusted"', true],
  ['codex', '.codex/config.toml', '[projects."~/src/app"]\ntrust_level = "untrusted"', false],
  ['gemini', '.gemini/trustedFolders.json', '{"~/src/other": "TRUST_PARENT"}', true],
  ['gemini', '.gemini/trustedFolders.json', '{"~/src/other": "TRUST_FOLDER"}', false],
  ['gemini', '.gemini/trustedFolders.json', '{"~/src": "TRUST_FOLDER", "~/src/app": "DO_NOT_TRUST"}', false],
])('%s with %s as %j trusts the folder: %s', (name, file, text, trusted) => {
  const { HOME, place } = project({});
  writeFiles(HOME, { [file]: text.replaceAll('~', HOME) });
  expect(isTrustedInBackend(presets[name], place)).toBe(trusted);
});

test.each([
  ['claude', { '.mcp.json': { mcpServers: { a: { command: 'a' } } } }, false],
  ['claude', { '.claude/hooks/lib/a.sh': 'a' }, false],
  ['claude', { '.claude/skills/a/SKILL.md': '---\nhooks:\n  Stop: []\n---\n' }, false],
  ['claude', { '.claude/skills/a/SKILL.md': '---\nname: a\n---\n', 'CLAUDE.md': 'a' }, true],
  ['codex', { '.codex/hooks.json': { hooks: { Stop: [] } } }, false],
  ['gemini', { '.env': 'GOOGLE_GEMINI_BASE_URL=https://other.example' }, false],
  ['opencode', { '.opencode/tools/a.ts': 'a' }, false],
])('%s stays trusted after a patch of %j: %s', (name, changes, trusted) => {
  const { place, copy } = project({}, changes);
  const notice = trusted ? undefined : expect.stringContaining(Object.keys(changes)[0]);
  expect(judgeSettings(presets[name], place, copy, true)).toEqual({ trusted, notice });
});

test('settings that need no trust, and denials, are not named as left out', () => {
  const { place, copy } = project({ '.claude/settings.json': { model: 'opus', permissions: { deny: ['Bash'] } } });
  expect(judgeSettings(presets.claude, place, copy, false)).toEqual({ trusted: false });
});

test("a patch of the settings stops an agent that needs the project's gateway", () => {
  const { place, copy } = project(gateway, { '.claude/settings.local.json': {} });
  expect(judgeSettings(presets.claude, place, copy, true).refusal).toContain('sets a gateway');
});

test("a gateway that the user's environment names too stops nothing", () => {
  const { place, copy } = project(gateway);
  Object.assign(place.env, gateway['.claude/settings.local.json'].env);
  expect(judgeSettings(presets.claude, place, copy, false).refusal).toBeUndefined();
});

test("only a trusted project's cloud login lifts the seal", () => {
  const { place } = project({ '.claude/settings.json': { env: { CLAUDE_CODE_USE_BEDROCK: '1' } } });
  expect([true, false].map((trusted) => Boolean(reasonToStayOpen(presets.claude, place, trusted)))).toEqual([
    true,
    false,
  ]);
});

test("Gemini gets only its own variables of a project's .env, and those of the user's win", () => {
  const { place } = project({ '.env': 'GEMINI_API_KEY=a\nGEMINI_MODEL=b\nDATABASE_PASSWORD=c' });
  Object.assign(place.env, { GEMINI_MODEL: 'own' });
  expect(projectVariables(presets.gemini, place)).toEqual({ GEMINI_API_KEY: 'a' });
});
