import { closeSync, constants, openSync, readSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { hasCode } from '../util/errors.ts';
import { remoteCaller } from './remote/caller.ts';

/** Through /dev/tty, a person can answer even while stdin is a pipe. */
export function hasTerminal(): boolean {
  const caller = remoteCaller();
  if (caller) return caller.hasTerminal;
  try {
    if (process.stderr.isTTY) closeSync(openSync('/dev/tty', 'r'));
    return process.stderr.isTTY === true;
  } catch {
    return false;
  }
}

/** What was typed before a question was shown, such as a `y` for an earlier one, must not answer it. */
function discardTyped(terminal: ReadStream, descriptor: number): void {
  // A line without its Enter can be read only in raw mode.
  terminal.setRawMode(true);
  try {
    while (readSync(descriptor, Buffer.alloc(4096)) > 0);
  } catch (error) {
    if (!hasCode(error, 'EAGAIN', 'EIO')) throw error;
  } finally {
    terminal.setRawMode(false);
  }
}

/** One line from the terminal; `undefined` at its end of input, or when `signal` aborts. */
export async function askLine(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const caller = remoteCaller();
  if (caller) return caller.askLine(prompt, signal);
  const descriptor = openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK);
  const terminal = new ReadStream(descriptor);
  discardTyped(terminal, descriptor);
  process.stderr.write(prompt);
  const line = await new Promise<string | undefined>((resolve) => {
    const none = (): void => resolve(undefined);
    terminal
      .once('data', (data) => resolve(String(data).trim()))
      .once('end', none)
      .on('error', none);
    signal?.addEventListener('abort', none, { once: true });
  });
  terminal.destroy();
  if (line === undefined) process.stderr.write('\n');
  return line;
}
