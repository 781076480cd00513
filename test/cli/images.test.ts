import { expect, test } from 'vitest';
import { greyImage } from '../support/image.ts';
import { sandbox, scripted } from '../support/sandbox.ts';

const seeing = scripted('--hello={"agentCapabilities":{"promptCapabilities":{"image":true}}}');
const block = (image) => ({ type: 'image', mimeType: 'image/png', data: image.toString('base64') });

test('images from a file and from stdin go with the brief, in order, whatever their names', async () => {
  const box = sandbox({ config: { model: 'seeing', backends: { seeing } } });
  const [first, second] = [greyImage(10), greyImage(200)];
  await box.json(['delegate', 'match the design', '--context', box.write('design', first), '--context', '-'], {
    input: second,
  });
  expect(box.scriptedLog().find(({ type }) => type === 'prompt').images).toEqual([block(first), block(second)]);
});

test('an agent that takes no images fails by name, and is sent nothing', async () => {
  const box = sandbox();
  const words = ['delegate', 'match the design', '--context', box.write('design.png', greyImage(10))];
  const [agent] = await box.json(words, { exitCode: 1 });
  expect(agent.detail).toMatch(/^scripted takes no images/);
  expect(box.scriptedLog().filter(({ type }) => type === 'prompt')).toEqual([]);
});

test('a command is refused an image before anything starts', async () => {
  const box = sandbox({ config: { backends: { tool: { exec: 'true' } } } });
  const result = await box.mu(['delegate', 'fix it', '--model', 'tool', '--context', '-'], { input: greyImage(10) });
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('tool is a command, which takes no') });
});
