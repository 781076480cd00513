import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reasonToStayOpen } from '../../lib/backends/acp/facts.ts';
import { presets } from '../../lib/backends/preset.ts';
import { backendNeeds } from '../../lib/backends/sealing.ts';
import { writeFiles } from '../real/support/agents.ts';
import { temporaryFolder } from './probe.ts';

function placeWith(files, env = {}) {
  const HOME = temporaryFolder();
  writeFiles(HOME, { 'app/.git/HEAD': '', ...files });
  return { env: { HOME, ...env }, cwd: join(HOME, 'app'), trusted: false, model: null };
}

const server = { url: 'https://mcp.test/x', headers: { Authorization: 'Bearer $MCP_KEY' } };
const opened = ['connect mcp.test:443', 'env MCP_KEY'];

test.each([
  ['claude', { '.claude.json': { mcpServers: { server }, cache: { url: 'https://no.test' } } }, opened],
  [
    'claude',
    { '.claude/settings.json': { env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:4000' } } },
    ['connect localhost:4000'],
  ],
  [
    'codex',
    { '.codex/config.toml': '[mcp_servers.a]\nurl = "https://mcp.test"\nbearer_token_env_var = "MCP_KEY"' },
    opened,
  ],
  [
    'codex',
    { '.codex/config.toml': '[model_providers.a]\nbase_url = "https://mcp.test"\nenv_key = "MCP_KEY"' },
    opened,
  ],
  ['gemini', { '.gemini/settings.json': { mcpServers: { server } } }, opened],
  ['gemini', { '.gemini/.env': 'GOOGLE_GEMINI_BASE_URL=https://gateway.test' }, ['connect gateway.test:443']],
  ['opencode', { '.config/opencode/opencode.json': { mcp: { a: { url: server.url, key: '{env:MCP_KEY}' } } } }, opened],
  [
    'opencode',
    {
      '.config/opencode/opencode.json': { model: 'rare/m' },
      '.cache/opencode/models.json': { rare: { api: server.url, env: ['MCP_KEY'] }, other: { api: 'https://no.test' } },
    },
    opened,
  ],
])('%s is opened what %j names, and no more', (name, files, patterns) => {
  const [bare, given] = [{}, files].map((each) => backendNeeds(presets[name].sealed, placeWith(each)).allow);
  expect(given.filter((one) => !bare.includes(one) && !one.startsWith('read ')).sort()).toEqual(patterns);
});

test("a project's settings open nothing unless it is trusted", () => {
  const place = placeWith({ 'app/.mcp.json': { mcpServers: { server } } });
  const opens = (trusted) => backendNeeds(presets.claude.sealed, { ...place, trusted }).allow.includes('env MCP_KEY');
  expect([opens(false), opens(true)]).toEqual([false, true]);
});

test.each([
  ['claude', {}, { CLAUDE_CODE_USE_BEDROCK: '1' }, /cloud/],
  ['claude', { '.claude/settings.json': { apiKeyHelper: 'get-key' } }, {}, /helper/],
  ['codex', { '.codex/config.toml': 'cli_auth_credentials_store = "keyring"' }, {}, /keyring/],
  ['gemini', { '.gemini/settings.json': { security: { auth: { selectedType: 'vertex-ai' } } } }, {}, /cloud/],
  ['opencode', {}, { model: 'amazon-bedrock/m' }, /cloud/],
  ['claude', { '.claude/settings.json': { env: { NO_PROXY: 'a' } } }, { CLAUDE_CODE_USE_BEDROCK: '0' }, /^sealed$/],
])('%s with %j and %j: %s', (name, files, env, reason) => {
  expect(reasonToStayOpen(presets[name], placeWith(files, env)) ?? 'sealed').toMatch(reason);
});
