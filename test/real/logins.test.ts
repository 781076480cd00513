import { describe, expect, test } from 'vitest';
import { subscribe } from './support/login-server.ts';
import { gate } from './support/model-server.ts';
import { realSandbox } from './support/real-sandbox.ts';

async function withExpiredLogin(name, { config = {}, ...options } = {}) {
  const box = await realSandbox({ config: { model: name, ...config } });
  // The answer takes longer than the agents' own two seconds of grace, and than a command needs to start under load.
  return { box, login: await subscribe(name, box.env, { latencyMs: 4000, ...options }) };
}

describe.each(['claude', 'codex', 'opencode'] as const)('%s saves the login that it is refreshing', (name) => {
  test.each(['kill 1', 'shutdown'])('through mu %s', async (command) => {
    const { box, login } = await withExpiredLogin(name);
    const delegation = box.mu(['delegate', 'Fix it.']);
    await login.refreshBegan;
    await box.mu(command.split(' '));
    await delegation;
    await box.mu(['shutdown']);
    expect([login.redeemed, login.storedToken()]).toEqual([['refresh-0'], 'refresh-1']);
  });
});

test.each(['claude', 'codex'] as const)('%s saves the login that mu doctor makes it refresh', async (name) => {
  const { box, login } = await withExpiredLogin(name);
  const [{ backends }] = await box.json(['doctor']);
  expect(backends).toContainEqual(expect.objectContaining({ name, ready: true }));
  expect([login.redeemed, login.storedToken()]).toEqual([['refresh-0'], 'refresh-1']);
});

test.each(['claude', 'codex'] as const)(
  '%s saves the login that it is refreshing when its time is up',
  async (name) => {
    const { box, login } = await withExpiredLogin(name, { config: { limits: { grace: '1s' } } });
    await box.json(['delegate', 'Fix it.', '--timeout', '3s'], { exitCode: 1 });
    await box.mu(['shutdown']);
    expect([login.redeemed, login.storedToken()]).toEqual([['refresh-0'], 'refresh-1']);
  },
);

test('a codex spare that is let go saves the login that it is refreshing', async () => {
  const { box, login } = await withExpiredLogin('codex', { secondsLeft: 3600, config: { spares: { idle: '10m' } } });
  const finished = gate();
  const talk = box.model.script([() => ({ hold: finished.opened })]);
  const delegation = box.mu(['delegate', `Fix it. ${talk.marker}`]);
  await talk.request(0);
  login.logIn(-60);
  finished.open();
  await Promise.all([delegation, login.refreshBegan]);
  await box.mu(['shutdown']);
  expect([login.redeemed, login.storedToken()]).toEqual([['refresh-0'], 'refresh-1']);
});

test.each(['claude', 'codex', 'opencode'] as const)('three %s agents redeem an expired token once', async (name) => {
  const { box, login } = await withExpiredLogin(name);
  const talks = [1, 2, 3].map(() => box.model.script([]));
  const delegations = talks.map(({ marker }) => box.mu(['delegate', `Fix it. ${marker}`, '--json']));
  const results = await Promise.all(delegations);
  expect([login.redeemed, login.storedToken()]).toEqual([['refresh-0'], 'refresh-1']);
  // With a subscription, opencode's model is at an address that cannot be changed.
  if (name !== 'opencode')
    expect(results.map(({ stdout }) => JSON.parse(stdout).state)).toEqual(['completed', 'completed', 'completed']);
});

test('codex saves a refreshed login in the file of a user who has stored rules', async () => {
  const { box, login } = await withExpiredLogin('codex', { latencyMs: 0 });
  box.write(`${box.env.HOME}/.codex/rules/default.rules`, 'prefix_rule(pattern=["touch"], decision="allow")\n');
  await box.json(['delegate', 'Fix it.']);
  expect(login.storedToken()).toBe('refresh-1');
});

test.each([
  ['claude', { secondsLeft: 3600 }],
  ['codex', { secondsLeft: 3600 }],
  ['codex', { revoked: true, keepsApiKey: true }],
] as const)('killing %s with the login %j waits for no refresh', async (name, options) => {
  const { box } = await withExpiredLogin(name, options);
  const talk = box.model.script([{ hold: gate().opened }]);
  const delegation = box.mu(['delegate', `Fix it. ${talk.marker}`]);
  await talk.request(0);
  const began = performance.now();
  await Promise.all([box.mu(['kill', 1]), delegation]);
  expect(performance.now() - began).toBeLessThan(8000);
});
