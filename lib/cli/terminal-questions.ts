import { closeSync, constants, openSync, readSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { remote } from '../client/remote-caller.ts';
import { hasCode } from '../os/errors.ts';

/** Through /dev/tty, a person can answer even while stdin is a pipe. */
export function hasTerminal(): boolean {
  if (remote.caller) return remote.caller.hasTerminal;
  try {
    if (process.stderr.isTTY) closeSync(openSync('/dev/tty', 'r'));
    return process.stderr.isTTY === true;
  } catch {
    return false;
  }
}

/** A line that was typed before a question was shown, such as a second `y`, must not answer it. */
function discardTypedLines(terminal: number): void {
  try {
    while (readSync(terminal, Buffer.alloc(4096)) > 0);
  } catch (error) {
    if (!hasCode(error, 'EAGAIN', 'EIO')) throw error;
  }
}

/** One line from the terminal; `undefined` at its end of input, or when `signal` aborts. */
export async function askLine(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  if (remote.caller) return remote.caller.askLine(prompt, signal);
  const descriptor = openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK);
  discardTypedLines(descriptor);
  const terminal = new ReadStream(descriptor);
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
