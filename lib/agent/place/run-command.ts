import { plain } from '../../util/plain.ts';
import { endTree, listTree } from '../../util/process-tree.ts';
import type { Workplace } from './workplace.ts';

const outputKept = 16_000;

/** Runs a setup or check command as confined as the agent is, and ends whatever it leaves running. */
export async function runCommand(place: Workplace, command: string): Promise<{ exitCode: number; output: string }> {
  const { execa } = await import('execa');
  const before = new Set(listTree(place.runner).map(({ pid }) => pid));
  const [program = '', ...args] = place.wrap(['/bin/sh', '-c', command]);
  const options = { cwd: place.cwd, env: place.env, extendEnv: false, stdin: 'ignore', detached: true } as const;
  const child = execa(program, args, { ...options, all: true, buffer: false, reject: false });
  let output = '';
  child.all.setEncoding('utf8').on('data', (text: string) => {
    output = (output + text).slice(-outputKept);
  });
  // A process left behind would hold the output open.
  const swept = new Promise((resolve) => child.once('exit', resolve).once('error', resolve)).then(() =>
    endTree(place.runner, ({ pid }) => before.has(pid)),
  );
  const [{ exitCode, signal, shortMessage }] = await Promise.all([child, swept]);
  const told = exitCode === undefined ? `${output}\n${signal ? `Ended by ${signal}.` : shortMessage}` : output;
  return { exitCode: exitCode ?? 1, output: plain(told).trim() };
}
