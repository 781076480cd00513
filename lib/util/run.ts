import { execFile } from 'node:child_process';
import type { Environment } from './environment.ts';

export interface Ran {
  /** Null if it could not start, or did not end by itself. */
  exitCode: number | null;
  stdout: Buffer;
  /** Its stderr or, if that is empty, why it failed. */
  complaints: string;
}

interface RunOptions {
  cwd?: string;
  env?: Environment;
  input?: Buffer;
  timeout: number;
}

/** For the programs on the way to an agent's start, where execa would add 10 ms to load and 1 ms a call. */
export function runProgram([program = '', ...args]: string[], { input, ...options }: RunOptions): Promise<Ran> {
  const settings = { ...options, encoding: 'buffer', maxBuffer: 500_000_000, killSignal: 'SIGKILL' } as const;
  return new Promise((resolve) => {
    const child = execFile(program, args, settings, (error, stdout, stderr) => {
      const exitCode = error ? (typeof error.code === 'number' ? error.code : null) : 0;
      const cause = exitCode === null ? (error?.signal ?? error?.message) : `exit code ${exitCode}`;
      resolve({ exitCode, stdout, complaints: stderr.toString().trim() || String(cause) });
    });
    // A program that ends before it has read everything says why by its exit code.
    child.stdin?.on('error', () => {});
    if (input) child.stdin?.end(input);
    else child.stdin?.destroy();
  });
}
