import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RedactingStream } from '../../lib/util/redact-stream.ts';
import { sandbox } from '../support/sandbox.ts';

const secret = 'correcthorsebattery';
const options = { env: { MY_API_KEY: secret }, exitCode: 1 };
const stored = (box) =>
  ['events.jsonl', 'state.json', 'report.md'].map((name) => box.read(join(box.home, 'agents/1', name)));

test("a command's output and its check's are stored and shown without credentials, and its patch is whole", async () => {
  const box = sandbox();
  const check = 'echo "postgres://app:hunter$((1+1))@db/shop"; false';
  const command = 'env; echo $MY_API_KEY > key.txt';
  const [agent] = await box.json(['delegate', 'fix it', '--exec', command, '--check', check], options);
  expect(agent.report).toContain('MY_API_KEY=[redacted]');
  expect(agent.checkOutput).toBe('postgres://app:[redacted]@db/shop');
  expect(stored(box).join()).not.toMatch(/hunter2|correcthorse/);
  expect((await box.mu(['diff', 1])).stdout).toContain(`+${secret}`);
});

test("so are an agent's words and tool calls", async () => {
  const box = sandbox();
  const pieces = ['The key is cor', 'recthorse', 'battery.'].map((say) => ({ say }));
  const rules = [{ match: '', steps: [{ run: 'echo $MY_API_KEY' }, ...pieces, { error: secret }] }];
  const env = { ...options.env, SCRIPTED_RULES: box.write('../rules.json', JSON.stringify(rules)) };
  const [{ report }] = await box.json(['delegate', 'fix it', '--permissions', 'yolo'], { ...options, env });
  expect(report).toContain('The key is [redacted].');
  expect(stored(box).join()).not.toMatch(/horse/);
});

test('however a stream is cut, no credential gets through, and the rest does', () => {
  const key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  const token = 'aB3dE6gH9jK2mN5pQ8'.repeat(2);
  const text = `Start ghp_${token} then\nAuthorization: Bearer 7${token}\nredis://:hunter2@cache ${secret}\n${key}The end.`;
  const cuts = fc.uniqueArray(fc.nat(text.length), { maxLength: 300 });
  const isSafe = (places) => {
    let shown = '';
    const stream = new RedactingStream([secret], (piece) => {
      shown += piece;
    });
    for (const [index, at] of [0, ...places.sort((a, b) => a - b)].entries())
      stream.push(text.slice(at, places[index]));
    stream.flush();
    expect(shown).not.toMatch(/[\w+/]{15}|hunter2/);
    expect(shown).toMatch(/^Start .* then\nAuthorization: Bearer .*\nredis:\/\/:.*@cache .*The end\.$/s);
  };
  fc.assert(fc.property(cuts, isSafe), { seed: 1, numRuns: 100 });
});
