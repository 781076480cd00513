// How each agent passes on what its provider says of a limit.
import { expect, test } from 'vitest';
import { geminiSettings, writeFiles } from './support/agents.ts';
import type { Reply } from './support/model-server.ts';
import { realSetting } from './support/setting.ts';

const inHours = (hours: number) => Math.floor(Date.now() / 1000) + hours * 3600;
const reset = inHours(2);
const google = (message: string, type: string, fields: object): Reply => ({
  error: 429,
  cause: {
    status: 'RESOURCE_EXHAUSTED',
    message,
    details: [{ '@type': `type.googleapis.com/google.rpc.${type}`, ...fields }],
  },
});
const planLimit = (resets_at: number): Reply => ({
  error: 429,
  cause: { code: undefined, type: 'usage_limit_reached', resets_at },
});
const noCredit = {
  error: 429,
  cause: { type: 'insufficient_quota', code: 'insufficient_quota', message: 'You exceeded your current quota.' },
};

/** A reply, the kind of limit that it is, and in how many hours that ends. */
type Form = [Reply, 'rate' | 'usage', number?];

const common: Form[] = [
  [{ error: 429 }, 'rate'],
  [{ error: 529, cause: { type: 'overloaded_error', message: 'Overloaded' } }, 'rate'],
  [{ error: 402 }, 'usage'],
];
const forms: Record<string, Form[]> = {
  claude: [...common, [{ error: 400, cause: { message: 'Your credit balance is too low' } }, 'usage']],
  'claude on a plan': [
    [{ error: 429 }, 'rate'],
    [
      {
        error: 429,
        headers: {
          'anthropic-ratelimit-unified-status': 'rejected',
          'anthropic-ratelimit-unified-reset': `${reset}`,
          'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        },
      },
      'usage',
      2,
    ],
  ],
  codex: [
    ...common,
    [{ error: 503, cause: { code: 'server_is_overloaded' } }, 'rate'],
    [noCredit, 'usage'],
    [planLimit(reset), 'usage', 2],
    [planLimit(inHours(72)), 'usage', 72],
    [
      {
        ...planLimit(reset),
        headers: { 'x-codex-primary-used-percent': '100', 'x-codex-primary-reset-at': `${inHours(3)}` },
      },
      'usage',
      3,
    ],
  ],
  gemini: [
    ...common,
    [
      google('You exceeded your current quota.', 'QuotaFailure', { violations: [{ quotaId: 'RequestsPerDay' }] }),
      'usage',
    ],
    [google('You exceeded your current quota.', 'RetryInfo', { retryDelay: '1s' }), 'rate', 0],
    [google('You have exhausted your capacity on this model.', 'RetryInfo', { retryDelay: '7200s' }), 'rate', 2],
  ],
  opencode: [...common, [noCredit, 'usage'], [{ error: 429, headers: { 'retry-after': '7200' } }, 'rate', 2]],
};

test.each(Object.keys(forms))('the limits of %s are told apart, with their ends', async (title) => {
  const { open, model, home, env } = await realSetting(title.split(' ')[0] as 'claude');
  writeFiles(home, { '.gemini/settings.json': geminiSettings({ general: { maxAttempts: 1 } }) });
  // The proxy keeps its requests for the account on this machine.
  const plan = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-test', HTTPS_PROXY: model.url };
  const { session } = await open({ env: { ...env, ...(title.endsWith('plan') && plan) } });
  const talk = model.script([]);
  for (const [reply, kind, hours] of forms[title]) {
    talk.steps = [reply];
    const { reason, limit, detail } = await session.prompt(talk.marker);
    const inHours = limit?.until ? Math.abs(Math.round((limit.until - Date.now()) / 3_600_000)) : undefined;
    expect.soft([reason, limit?.kind, inHours], detail).toEqual(['quota', kind, hours]);
  }
  talk.steps = [];
  expect(await session.prompt(talk.marker)).toEqual({ end: 'done' });
});
