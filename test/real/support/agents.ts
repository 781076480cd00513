// A throwaway HOME and a clean environment in which the four real agents talk to a scripted model.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { adapterFolder } from '../../../lib/backends/locate.ts';
import type { Environment } from '../../../lib/util/environment.ts';
import { cleanPath } from '../../support/clean-path.js';
import { cache, nodeFolder } from './install.ts';

export const realBackends = ['claude', 'codex', 'gemini', 'opencode'] as const;
export type RealBackend = (typeof realBackends)[number];

/** For each backend, a model that is not its default and has thinking levels. */
export const otherModel = { claude: 'sonnet', codex: 'gpt-6.2-sol', gemini: 'gemini-3.8-flash', opencode: 'fake/m2' };

export function writeFiles(folder: string, files: Record<string, string | object>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

/** With no model named, Gemini would first ask a model which one to use. */
export function geminiSettings(more: object = {}): object {
  return { privacy: { usageStatisticsEnabled: false }, model: { name: 'gemini-2.5-pro' }, ...more };
}

/** The agents are installed and kept off the network, but nobody is logged in. They come first on PATH. */
export function loggedOutEnvironment(home: string): Environment {
  writeFiles(home, {
    '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n',
    '.codex/config.toml': '[analytics]\nenabled = false\n[features]\nplugins = false\n',
    '.gemini/settings.json': geminiSettings(),
  });
  const agents = realBackends.map((name) => join(adapterFolder(cache, name), 'node_modules/.bin'));
  return {
    HOME: home,
    PATH: [...agents, nodeFolder, cleanPath()].join(':'),
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    // opencode would fetch its plugin library into every new HOME.
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
}

/** Fills `home` as the user of each agent would, with dummy keys for the model server at `url`. */
export function agentEnvironment(home: string, url: string): Environment {
  const env = loggedOutEnvironment(home);
  const model = {
    tool_call: true,
    reasoning: true,
    limit: { context: 200_000, output: 8000 },
    cost: { input: 3, output: 15 },
  };
  const fake = { npm: '@ai-sdk/openai-compatible', options: { baseURL: `${url}/v1`, apiKey: 'test-key' } };
  writeFiles(home, {
    '.codex/config.toml': `model_provider = "fake"
[analytics]
enabled = false
[features]
plugins = false
[model_providers.fake]
name = "fake"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 1
`,
    '.config/opencode/opencode.json': {
      $schema: 'https://opencode.ai/config.json',
      model: 'fake/m1',
      enabled_providers: ['fake'],
      provider: { fake: { ...fake, models: { m1: model, m2: model } } },
    },
  });
  return {
    ...env,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'test-key',
    CLAUDE_CODE_MAX_RETRIES: '1',
    OPENAI_API_KEY: 'test-key',
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: 'test-key',
  };
}
