import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, statSync, watch, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { AcpBackend } from '../../lib/backends/resolve.ts';
import { openProbe, type ProbeOptions, startProbe, temporaryFolder } from './probe.ts';

const script = join(import.meta.dirname, '../support/scripted-agent.js');
const steps = (...list: object[]): string => `@do ${JSON.stringify(list)}`;
const refuse = async () => ({ allow: false as const, why: 'not on Fridays' });

function scripted(...flags: string[]): AcpBackend {
  const env = { SCRIPTED_LOG: join(temporaryFolder(), 'log') };
  return {
    kind: 'acp',
    name: 'mine',
    argv: [process.execPath, script, ...flags],
    env,
    readable: [],
    keepProcesses: [],
  };
}

async function open(flags: string[] = [], options: ProbeOptions = {}) {
  const backend = scripted(...flags);
  const logged = (type: string) =>
    readFileSync(`${backend.env.SCRIPTED_LOG}`, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((entry) => entry.type === type);
  const prompts = (): string[] => logged('prompt').map(({ text }) => text);
  return { ...(await openProbe(backend, options)), logged, prompts };
}

describe('a turn', () => {
  test('an edit whose title is a bare path gets a verb', async () => {
    const { session, launch, ofType } = await open();
    const path = join(launch.cwd, 'a.txt');
    const call = { sessionUpdate: 'tool_call', toolCallId: '1', kind: 'edit', title: path, locations: [{ path }] };
    await session.prompt(steps({ update: call }));
    expect(ofType('tool')[0].title).toBe('Edit: a.txt');
  });

  test('gives events and normalised permission requests, past a banner', async () => {
    const { session, launch, requests, ofType, said } = await open(['--banner']);
    let taken = 0;
    const work = steps({ think: 'hm' }, { write: 'a.txt', content: 'new' }, { run: 'cat a.txt' });
    expect(await session.prompt(work, () => taken++)).toEqual({ end: 'done' });
    const path = join(launch.cwd, 'a.txt');
    expect(requests).toEqual([
      { kind: 'edit', title: 'Write a.txt', paths: [path], diffs: [{ path, before: null, after: 'new' }] },
      { kind: 'execute', title: 'cat a.txt', command: 'cat a.txt', paths: [] },
    ]);
    expect(ofType('tool').flatMap(({ diffs }) => diffs ?? [])).toEqual([{ path, before: null, after: 'new' }]);
    expect(ofType('tool').at(-1)).toMatchObject({ status: 'completed', output: 'new' });
    expect([said(), ofType('thought')[0]?.text, taken]).toEqual(['new', 'hm', 1]);
  });

  test('puts the role before the first prompt only, and keeps a slash from being a command', async () => {
    const { session, prompts } = await open([], { role: { prompt: 'Be brief.', tools: [], readOnly: true } });
    await session.prompt('one');
    await session.prompt('/help');
    expect(prompts()).toEqual(['Be brief.\n\none', 'Message: /help']);
  });

  test('keeps messages apart, names what is not text, and keeps notices out of the words', async () => {
    const { session, said, ofType } = await open();
    const piece = (messageId: string, content: object) => ({
      update: { sessionUpdate: 'agent_message_chunk', messageId, content },
    });
    const notice = (severity: string) => ({ update: { sessionUpdate: 'notice', severity, title: `A ${severity}.` } });
    await session.prompt(
      steps(
        piece('a', { type: 'text', text: 'See ' }),
        piece('a', { type: 'resource_link', name: 'log', uri: 'file:///log' }),
        piece('a', { type: 'image', data: '', mimeType: 'image/png' }),
        ...['info', 'warning'].map(notice),
        { update: { sessionUpdate: 'plan', entries: [] } },
        { update: { sessionUpdate: 'of_a_later_version' } },
        piece('b', { type: 'text', text: 'NO FINDINGS' }),
      ),
    );
    expect(said()).toBe('See [log](file:///log)[image]\n\nNO FINDINGS');
    expect(ofType('notice')).toEqual([{ type: 'notice', text: 'A warning.' }]);
    const silence = steps({ think: 'hm' }, { say: '\n' }, { stopReason: 'end_turn' });
    expect(await session.prompt(silence)).toEqual({ end: 'done', isEmpty: true });
  });

  test('answers a request that it does not know, that is too large, or that is withdrawn', async () => {
    const { session, said } = await open([], { answer: () => new Promise(() => {}) });
    const unknown = ['fs/read_text_file', 'terminal/create', 'elicitation/create', '_vendor/ask'];
    const question = { request: 'session/request_permission', params: { toolCall: { toolCallId: 'a' }, options: [] } };
    const requests = unknown.map((request) => ({ request }));
    await session.prompt(steps(...requests, { ...question, repeat: 17e6 }, { ...question, withdraw: true }));
    expect(said().match(/-326\d\d|cancelled/g)).toEqual([...unknown.map(() => '-32601'), '-32600', 'cancelled']);
  });

  test('leaves a finished call finished', async () => {
    const { session, ofType } = await open();
    const call = { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Edit', status: 'completed' };
    const afterthought = { sessionUpdate: 'tool_call_update', toolCallId: 'a', title: 'Edited' };
    await session.prompt(steps({ update: call }, { update: afterthought }));
    expect(ofType('tool').map(({ status }) => status)).toEqual(['completed']);
  });

  test('totals usage over the session', async () => {
    const { session, ofType } = await open();
    await session.prompt(steps({ usage: { tokens: 100 } }, { usage: { tokens: 100, costUsd: 0.1 } }));
    await session.prompt(steps({ usage: { tokens: 50, costUsd: 0.3 } }));
    expect(ofType('usage').at(0)).toMatchObject({ tokens: 100, costUsd: null });
    expect(ofType('usage').at(-1)).toMatchObject({ tokens: 250, costUsd: 0.3 });
  });

  test('reports the fullest quota meter', async () => {
    const { session, ofType } = await open();
    const meters = [{ usedPercent: 10 }, { usedPercent: 96, resetsAt: '2030-01-01T00:00:00Z' }];
    const message = { jsonrpc: '2.0', method: 'quota/status_update', params: { pools: [{ meters }] } };
    await session.prompt(steps({ stdout: `${JSON.stringify(message)}\n` }));
    expect(ofType('quota')).toEqual([{ type: 'quota', percentLeft: 4, resetsAt: '2030-01-01T00:00:00Z' }]);
  });

  test('survives 600 MB on each pipe without keeping it', async () => {
    const { session, said } = await open();
    const noise = 'x'.repeat(100_000);
    const before = process.memoryUsage.rss();
    const work = steps(
      { stdout: noise, repeat: 6000 },
      { stdout: '\n' },
      { stderr: noise, repeat: 6000 },
      { say: 'end' },
    );
    expect(await session.prompt(work)).toEqual({ end: 'done' });
    expect(said()).toBe('end');
    expect(process.memoryUsage.rss() - before).toBeLessThan(250e6);
  });
});

describe('a failure', () => {
  test.each([
    [{ error: { code: -32000, message: 'Please log in' } }, 'auth'],
    [{ error: { code: 429, message: 'Slow down' } }, 'quota'],
    [{ error: { message: 'Internal error', data: { errorKind: 'rate_limit' } } }, 'quota'],
    [{ error: { message: 'Bad gateway at parse.js:401' } }, 'exit'],
    [{ error: { message: 'Prompt is too long: 200,429 tokens' } }, 'exit'],
  ])('%j is %s', async (step, reason) => {
    const { session } = await open();
    expect(await session.prompt(steps(step))).toMatchObject({ end: 'failed', reason });
  });

  test('no stop reason but end_turn is a good end', async () => {
    const { session } = await open();
    const causes = {
      max_tokens: 'token limit',
      max_turn_requests: 'steps',
      refusal: 'refused',
      cancelled: 'cancelled',
    };
    for (const [stopReason, cause] of Object.entries({ ...causes, of_a_later_version: 'later' })) {
      const failure = { end: 'failed', reason: 'exit', detail: expect.stringContaining(cause) };
      expect(await session.prompt(steps({ say: 'Half' }, { stopReason }))).toEqual(failure);
    }
  });

  test('another version of the protocol ends the start', async () => {
    await expect(startProbe(scripted('--hello={"protocolVersion":2}'))).rejects.toThrow('speaks version 2 of ACP');
  });

  test('an exit is a crash with the end of stderr, now and for later prompts', async () => {
    const { session } = await open();
    const crash = { end: 'failed', reason: 'crashed', detail: 'mine exited with code 3: out of cheese' };
    expect(await session.prompt(steps({ stderr: 'out of cheese\n' }, { exit: 3 }))).toEqual(crash);
    await session.exited;
    expect(await session.prompt('again', () => expect.unreachable())).toEqual(crash);
  });

  test('a missing login, a mute agent and a missing program end the start', async () => {
    const { agent } = await startProbe(scripted('--logged-out'));
    await expect(agent.open()).rejects.toMatchObject({ reason: 'auth' });
    await agent.exited;
    await expect(startProbe(scripted('--mute'), { patienceMs: 300 })).rejects.toThrow('did not answer within 0.3 s');
    const usage = startProbe({ ...scripted(), argv: ['/bin/sh', '-c', 'echo usage: tui; exit 2'] });
    await expect(usage).rejects.toThrow('exited with code 2: usage: tui');
    await expect(startProbe({ ...scripted(), argv: ['/no/such'] })).rejects.toThrow('could not start');
  });
});

test('a preset says that its agent is outdated, and keeps a login that the agent replaces', async () => {
  const HOME = temporaryFolder();
  const login = join(HOME, '.gemini/oauth_creds.json');
  mkdirSync(dirname(login));
  writeFileSync(login, 'old');
  const backend = { ...scripted('--hello={"agentInfo":{"name":"g","version":"0.9.0"}}'), name: 'gemini' };
  const { agent, session, ofType } = await openProbe(backend, { env: { HOME, PATH: '/usr/bin:/bin' } });
  expect([agent.version, ofType('notice')[0]?.text]).toEqual([
    expect.stringMatching(/^g 0.9.0 \(tested: /),
    expect.stringContaining('older than the tested'),
  ]);
  const watcher = watch(dirname(login));
  onTestFinished(() => watcher.close());
  await session.prompt(
    steps({ run: 'cd "$GEMINI_CLI_HOME/.gemini" && printf new > tmp.json && mv tmp.json oauth_creds.json' }),
  );
  while (readFileSync(login, 'utf8') !== 'new') await once(watcher, 'change');
  expect(statSync(login).mode & 0o777).toBe(0o600);
});

describe('a refusal', () => {
  test.each(['end_turn', 'cancelled'])('that ends the turn with %s is explained, and it goes on', async (onDenied) => {
    const { session, launch, prompts, said } = await open([], { answer: refuse });
    expect(await session.prompt(steps({ run: 'touch x', onDenied }))).toEqual({ end: 'done' });
    expect(prompts()[1]).toMatch(/touch x\nReason: not on Fridays/);
    expect([said(), existsSync(join(launch.cwd, 'x'))]).toEqual(['ok', false]);
  });

  test('is explained by steering where there is some, else with the next prompt', async () => {
    const steerable = await open(['--steering'], { answer: refuse });
    await steerable.session.prompt(steps({ run: 'true' }, { awaitSteer: true }));
    expect(steerable.said()).toContain('not on Fridays');
    const plain = await open([], { answer: refuse });
    await plain.session.prompt(steps({ run: 'true' }));
    await plain.session.prompt('next');
    expect(plain.prompts()[1]).toMatch(/not on Fridays.*next$/s);
  });
});

describe('steering and cancelling', () => {
  test('a note reaches a running turn, and is refused between turns', async () => {
    const { session, said } = await open(['--steering']);
    const turn = session.prompt(steps({ awaitSteer: true }));
    expect(await session.steer('psst')).toBe(true);
    await turn;
    expect([said(), await session.steer('late')]).toEqual(['heard: psst\n', false]);
  });

  test('without steering, a note is refused when the turn ends', async () => {
    const { session } = await open();
    const turn = session.prompt('hello');
    expect(await session.steer('psst')).toBe(false);
    expect(await turn).toEqual({ end: 'done' });
  });

  test('a note that a cancel swallowed goes with the next prompt', async () => {
    const { session, prompts, ofType } = await open(['--steering']);
    const turn = session.prompt(steps({ hang: true, tool: true }));
    await session.steer('psst');
    session.cancel();
    expect(await turn).toEqual({ end: 'cancelled' });
    expect(ofType('tool').at(-1)?.status).toBe('failed');
    await session.prompt('report');
    expect(prompts()[1]).toBe('psst\n\nreport');
  });

  test('a cancel withdraws an open question', async () => {
    const signals: AbortSignal[] = [];
    const { session, requests, until } = await open([], { answer: (_, s) => new Promise(() => signals.push(s)) });
    const turn = session.prompt(steps({ run: 'true' }));
    await until(() => requests.length);
    session.cancel();
    expect([await turn, signals[0]?.aborted]).toEqual([{ end: 'cancelled' }, true]);
  });
});

describe('options', () => {
  const models = ['--models=small,acme/sonnet-5'];

  test("the role's model is used where it is offered, else the session's with a notice", async () => {
    const offered = await open(models, { model: 'small', preferredModel: 'sonnet', thinking: 'high' });
    expect(offered.session).toMatchObject({ model: 'acme/sonnet-5', thinking: 'high' });
    const other = await open(models, { model: 'small', preferredModel: 'opus' });
    expect(other.session.model).toBe('small');
    expect(other.ofType('notice')[0]?.text).toContain('opus');
  });

  test('an unknown model is an error that lists the others', async () => {
    await expect(open(models, { model: 'huge' })).rejects.toThrow('choose from small, acme/sonnet-5');
  });

  test('an MCP server goes by HTTP where the agent can, else by stdio', async () => {
    const mcpServers = [{ name: 'mu', url: 'http://127.0.0.1:1/', token: 't', stdio: ['/bin/mu', 'mcp'] }];
    const given = async (...flags: string[]) => (await open(flags, { mcpServers })).logged('session')[0].mcpServers[0];
    expect((await given()).headers).toEqual([{ name: 'Authorization', value: 'Bearer t' }]);
    expect(await given('--no-http')).toMatchObject({ command: '/bin/mu', args: ['mcp'] });
  });
});
