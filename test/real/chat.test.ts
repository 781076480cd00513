import { describe, expect, test } from 'vitest';
import { tmuxIn } from '../support/tmux.ts';
import { realBackends } from './support/agents.ts';
import { gate } from './support/model-server.ts';
import { realSandbox } from './support/real-sandbox.ts';

const tool = (mcp: string, input: object) => ({ mcp, server: 'mu-subagents', arguments: input });

/** The primary's turn is held open until both sub-agents have finished, so that one wake is due. */
async function delegatingTwice(name: string) {
  const box = await realSandbox({ config: { model: name } });
  const talk = box.model.script([]);
  const shared = box.model.script([{ write: 'shared.txt', content: 'in place\n' }, { say: 'Wrote shared.txt.' }]);
  const isolated = box.model.script([{ write: 'patched.txt', content: 'by patch\n' }, { say: 'Wrote patched.txt.' }]);
  const finished = gate();
  talk.steps.push(
    tool('create_subagent', { label: 'here', prompt: `Add the first file. ${shared.marker}` }),
    tool('delegate', { tasks: [{ title: 'apart', role: 'worker', instructions: `Add a file. ${isolated.marker}` }] }),
    { say: 'Both are at work.', hold: finished.opened },
    tool('apply_patch_from', { id: 2 }),
    { say: 'Both files are **there**.' },
  );
  void Promise.all([1, 2].map((id) => box.whenAgent(id, ({ finishedAt }) => finishedAt))).then(finished.open);
  const check = (): void => {
    expect(talk.requests.map(({ body }) => body.split('From mu, not from the user').length - 1)).toEqual([
      0, 0, 0, 1, 1,
    ]);
    expect(talk.requests[3]?.body).toMatch(/Wrote shared\.txt.*Wrote patched\.txt.*patch applied=\\"false/s);
    for (const { body } of [...shared.requests, ...isolated.requests]) expect(body).not.toContain('create_subagent');
    expect([box.read('shared.txt'), box.read('patched.txt')]).toEqual(['in place\n', 'by patch\n']);
  };
  return { box, talk, check, prompt: `Have two agents add a file each. ${talk.marker}` };
}

describe.each(realBackends)('%s as the primary', (name) => {
  test('delegates twice, is woken once with both reports, applies a patch and answers', async () => {
    const { box, prompt, check } = await delegatingTwice(name);
    expect(await box.json(['-p', prompt])).toMatchObject([
      { result: 'Both files are **there**.', subagents: [{ state: 'completed' }, { state: 'completed' }] },
    ]);
    check();
  });

  test('--continue after quitting reopens its own session, with its tools', async () => {
    const box = await realSandbox({ config: { model: name } });
    const talk = box.model.script([{ say: 'The word is heliotrope.' }]);
    const helper = box.model.script([{ say: 'Helped.' }]);
    await box.json(['-p', `Choose a word. ${talk.marker}`]);
    await box.json(['shutdown']);
    talk.steps.push(
      tool('create_subagent', { prompt: `Help out. ${helper.marker}` }),
      { say: 'Wait.' },
      { say: 'Done.' },
    );
    expect(await box.json(['--continue', '-p', 'Get some help.'])).toMatchObject([
      { result: 'Done.', subagents: [{ report: 'Helped.' }] },
    ]);
    const { body } = await talk.request(1);
    expect(body).toContain('heliotrope');
    // That would be mu's recap, for a backend that has lost the session.
    expect(body).not.toContain('This conversation is being continued');
  });
});

test('a Codex primary that began in yolo mode asks once /permissions has left it', async () => {
  const box = await realSandbox({ config: { model: 'codex' } });
  const talk = box.model.script([{ shell: 'touch made' }, { say: 'Made it.' }, { shell: 'git push' }]);
  const tmux = await tmuxIn(box);
  tmux.mu('--no-panes', '--permissions', 'yolo');
  await tmux.shows('%0', 'Type a message');
  tmux.enter('%0', `Make a file. ${talk.marker}`);
  await tmux.shows('%0', 'Made it.');
  expect(box.read('made')).toBe('');
  tmux.enter('%0', '/permissions ask');
  await tmux.shows('%0', 'The mode is now ask');
  tmux.enter('%0', 'Push it.');
  await tmux.shows('%0', /git push[\s\S]*Allow\?/);
});

test('claude delegates, is woken, applies and answers, typed into tmux', async () => {
  const { box, prompt, check } = await delegatingTwice('claude');
  const tmux = await tmuxIn(box);
  tmux.mu('--no-panes');
  await tmux.shows('%0', 'Type a message');
  tmux.enter('%0', prompt);
  const screen = await tmux.shows('%0', /Both files are there\.[\s\S]*Ctrl-C quits/);
  expect(screen).toMatch(/subagent #1 · here · started[\s\S]*subagent #2 · apart · completed[\s\S]*reports of #1, #2/);
  check();
  tmux.press('%0', 'C-c');
  await tmux.shows('%0', 'reopens this chat');
}, 180_000);
