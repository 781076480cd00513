import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import { oneLine } from '../../util/plain.ts';
import { runProgram } from '../../util/run.ts';

export type Command = string[];

const patienceMs = 10_000;

/** tmux takes a word that ends in `;` for the end of a command. */
export function commandLine(commands: Command[]): string[] {
  return commands.flatMap((words) => [';', ...words.map((word) => word.replace(/;$/, '\\;'))]).slice(1);
}

/** For the arguments that tmux expands as formats. */
export const literal = (text: string): string => text.replaceAll('#', '##');

/** Runs commands on the server that `env` is inside of. */
export async function tmux(env: Environment, ...commands: Command[]): Promise<string> {
  const { exitCode, stdout, complaints } = await runProgram(['tmux', ...commandLine(commands)], {
    env,
    timeout: patienceMs,
  });
  if (exitCode === 0) return stdout.toString().trimEnd();
  throw new MuError(
    'failure',
    `tmux failed (${oneLine(complaints)}); \`mu dash\` and \`mu attach ID\` work without it.`,
  );
}

/** Names the caller's pane, and so its session. A popup or a `run-shell` has none, and tmux picks the current one. */
export const callersPane = ({ TMUX_PANE }: Environment): string[] => (TMUX_PANE ? ['-t', TMUX_PANE] : []);
