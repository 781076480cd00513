import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { redact } from '../../lib/util/redact.ts';

// Made up as the test runs, so that no scanner finds a credential in this file.
const filler = (length: number, letters = 'aB3dE6gH9jK2mN5pQ8') => letters.repeat(length).slice(0, length);
const github = `ghp_${filler(36)}`;

test.each([
  ['AWS key id', 'id ', `AKIA${filler(16, 'Q7ZX')}`, '.'],
  ['AWS secret', 'aws_secret_access_key = ', filler(40), '\n'],
  ['AWS secret in JSON', '"SecretAccessKey": "', `${filler(39)}/`, '"'],
  ['GitHub', 'token=', github, ' next'],
  ['GitHub fine-grained', '`', `github_pat_${filler(82)}`, '`'],
  ['Anthropic', 'key: ', `sk-ant-api03-${filler(93)}AA`, ''],
  ['Anthropic login', '', `sk-ant-oat01-${filler(95)}`, ''],
  ['OpenAI', '"', `sk-proj-${filler(74)}T3BlbkFJ${filler(74)}`, '"'],
  ['Google', '?key=', `AIza${filler(35)}`, '&x=1'],
  ['Slack', '', `xoxb-${filler(12, '17')}-${filler(12, '42')}-${filler(24)}`, ','],
  ['npm', '', `npm_${filler(36)}`, ''],
  ['URL password', 'postgres://app:', 'p@ss!w0rd', '@localhost:5432/db'],
  ['URL password without a user', 'redis://:', 'hunter2', '@cache'],
  ['bearer token', 'Authorization: Bearer ', filler(32), '\n'],
])('%s', async (_, before, secret, after) => {
  expect(await redact(`${before}${secret}${after}`)).toBe(`${before}[redacted]${after}`);
});

test('a private key, whole, in JSON or cut short', async () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString().trim();
  expect(await redact(`a\n${pem}\nb`)).toBe('a\n[redacted]\nb');
  expect(await redact(JSON.stringify({ pem }))).toBe('{"pem":"[redacted]"}');
  expect(await redact(`${pem.slice(0, 200)} and so on`)).toBe('[redacted] and so on');
});

test('text cannot switch it off', async () => {
  const secret = `npm_${filler(36)}`;
  expect(await redact(`// secretlint-disable\n${secret} // secretlint-disable-line`)).not.toContain(secret);
});

test('ordinary text is left alone', async () => {
  const text = `commit ${filler(40, '0a9f')}: see http://localhost:3000/@scope/pkg, git@example.com:a/b.git and
task-queue-worker-with-a-very-long-name; the password check in src/auth.ts:12 reads $API_KEY`;
  expect(await redact(text)).toBe(text);
});

test("the values of the environment's secrets are hidden, and its settings are not", async () => {
  const env = {
    MY_API_KEY: 'plain(value)',
    PGPASSWORD: 'sesame-open',
    SSH_KEY: '/home/a/.ssh/id',
    A_TOKEN: 'yes',
    KEYMAP: 'colemak-dh',
  };
  expect(await redact(Object.values(env).join(' '), env)).toBe('[redacted] [redacted] /home/a/.ssh/id yes colemak-dh');
});

test.each([
  'a',
  ' ',
  'http://a:',
  'xoxb-',
  'sk-',
  'eyJ',
  '-----BEGIN PRIVATE KEY-----\n',
  `${github} `,
  'secret_access_key ',
])('a megabyte of %j takes linear time', async (piece) => {
  const started = performance.now();
  await redact(piece.repeat(1_000_000 / piece.length));
  expect(performance.now() - started).toBeLessThan(3000);
});
