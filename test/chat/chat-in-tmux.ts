import { sandbox } from '../support/sandbox.ts';
import { tmuxIn } from '../support/tmux.ts';

export const call = (mcp: string, input: object) => ({ mcp, arguments: input });
/** A script within a script stays on the line of the outer one. */
export const script = (...steps: object[]): string => `Change the code.\n@do ${JSON.stringify(steps)}`;
export const subagent = (label: string, ...steps: object[]) =>
  call('create_subagent', { label, prompt: script(...steps) });

/** `mu` in a real tmux. `rules` maps a pattern to what the scripted agents do when a prompt matches it. */
export async function chatInTmux(
  rules: (box: ReturnType<typeof sandbox>) => Record<string, object[]> = () => ({}),
  { flags = ['--no-panes'], config = {}, columns = 100, rows = 30 } = {},
) {
  const box = sandbox({ config });
  const list = Object.entries(rules(box)).map(([match, steps]) => ({ match, steps }));
  Object.assign(box.env, { SCRIPTED_RULES: box.write('../rules.json', JSON.stringify(list)) });
  const tmux = await tmuxIn(box, { columns, rows });
  const shows = (pattern: string | RegExp): Promise<string> => tmux.shows('%0', pattern);
  const chat = {
    ...{ box, tmux, shows },
    press: (...keys: string[]) => tmux.press('%0', ...keys),
    type: (text: string) => tmux.type('%0', text),
    scrollback: (): string => tmux.screen('%0', '-S', '-'),
    prompts: (): string[] => box.scriptedLog().flatMap(({ type, text }) => (type === 'prompt' ? text : [])),
    pid: (): number => box.processes().find(({ command }) => command.includes('/bin/mu '))?.pid as number,
    enter(line: string, expected: string | RegExp): Promise<string> {
      tmux.enter('%0', line);
      return shows(expected);
    },
    open(...more: string[]): Promise<string> {
      tmux.mu(...flags, ...more);
      return shows(/Type a message.*\n─+\n.*Ctrl-C.*$/);
    },
    quit: (): Promise<string> => chat.enter('/quit', /reopens this chat\.\n\$$/),
  };
  await chat.open();
  return chat;
}
