import { spawn } from 'node:child_process';
import type { Duplex, Readable, Writable } from 'node:stream';
import { MuError } from '../util/errors.ts';
import { oneLine } from '../util/plain.ts';
import type { GitPlace } from '../workspace/git.ts';

/** Runs one end of a push, which speaks on its stdin and stdout or, as `git push fd::3` does, on descriptor 3. */
export async function tunnelGit(place: GitPlace, args: string[], from: Readable, to: Writable): Promise<void> {
  const git = spawn('git', args, { ...place, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
  const socket = args.includes('fd::3') ? (git.stdio[3] as Duplex) : undefined;
  // The pusher closes its side before it has heard the verdict.
  if (socket) socket.allowHalfOpen = true;
  from.pipe(socket ?? git.stdin).on('error', () => {});
  // A lost connection must end git, which would wait for ever to write.
  const output = socket ?? git.stdout;
  output.pipe(to).on('error', () => output.destroy());
  let complaints = '';
  git.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaints += text;
  });
  const exitCode = await new Promise((resolve, reject) => git.once('close', resolve).once('error', reject));
  if (exitCode === 0) return;
  throw new MuError('failure', `The snapshot could not be pushed (${oneLine(complaints)}); fix that and try again.`);
}
