import { MuError } from '../../util/errors.ts';
import { oneLine } from '../../util/plain.ts';

export type Command = string[];

/** tmux takes a word that ends in `;` for the end of a command. */
export function commandLine(commands: Command[]): string[] {
  return commands.flatMap((words) => [';', ...words.map((word) => word.replace(/;$/, '\\;'))]).slice(1);
}

/** Escapes an argument that tmux would expand as a format. */
export const literal = (text: string): string => text.replaceAll('#', '##');

/** Runs commands on the tmux server that this process is inside of. */
export async function tmux(...commands: Command[]): Promise<string> {
  // Loaded here, since views outside tmux import this file too.
  const { execa } = await import('execa');
  const options = { stdin: 'ignore', timeout: 10_000, killSignal: 'SIGKILL', cleanup: false, reject: false } as const;
  const { failed, stdout, stderr, shortMessage = '' } = await execa('tmux', commandLine(commands), options);
  if (!failed) return stdout.trimEnd();
  const cause = oneLine(stderr || shortMessage);
  throw new MuError('failure', `tmux failed (${cause}); \`mu dash\` and \`mu attach ID\` work without it.`);
}

/** Targets this process's pane, and so its session. A popup or a `run-shell` has none, and tmux picks the current one. */
export const ownPane = (): string[] => (process.env.TMUX_PANE ? ['-t', process.env.TMUX_PANE] : []);
