const exitCodes = {
  /** The request is sound, and leaves no work to start. */
  'nothing-to-do': 0,
  failure: 1,
  /** A backend's adapter package is not installed; `detail` names the backend. */
  'adapter-missing': 1,
  usage: 2,
  timeout: 3,
  'not-found': 4,
  conflict: 5,
} as const;

export type ErrorCode = keyof typeof exitCodes;

/** An expected error. Its message is one sentence with the cause and the next step. */
export class MuError extends Error {
  readonly code: ErrorCode;
  readonly detail: string[];

  constructor(code: ErrorCode, message: string, detail: string[] = []) {
    super(message);
    this.code = code;
    this.detail = detail;
  }

  get exitCode(): number {
    return exitCodes[this.code];
  }
}

export function toMuError(error: unknown): MuError {
  if ((error as NodeJS.ErrnoException | undefined)?.syscall === 'uv_cwd')
    return new MuError('failure', 'The current folder has been deleted; change to one that exists.');
  return error instanceof MuError ? error : new MuError('failure', messageOf(error));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a system error with one of these codes, such as ENOENT. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
}
