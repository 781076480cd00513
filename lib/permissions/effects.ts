/** Stands in a word for text that is known only when the command runs. A leading one may hide a flag. */
export const UNKNOWN = '\0';

export const isKnown = (word: string): boolean => !word.includes(UNKNOWN);

/** In a path, stands for any folders between `find`'s starting point and the name that it looks for. */
export const ANY_DEPTH = '…';

export interface FileChange {
  kind: 'write' | 'remove';
  paths: string[];
  /** Whether what the paths hold now is lost: that of files alone, or of whole folders too. */
  discards?: 'files' | 'folders';
}

/** What a simple command does besides inspecting. */
export type Effect =
  /** Runs the project's own code. `paths`: where it runs and what it names. */
  | { kind: 'build'; paths: string[] }
  | FileChange
  /** Changes the index, refs or files of the repository at `paths`. */
  | { kind: 'git'; paths: string[] }
  /** `isOutward`: it pushes, publishes, deploys or writes to a forge. */
  | { kind: 'unknown'; why: string; isOutward?: boolean };

export const unknown = (why: string): Effect[] => [{ kind: 'unknown', why }];

export const mayWriteOrRun = unknown('has a flag or a script that may write files or run commands');

/** The folders that the shell may be in, and the variables whose values are known. After `a || cd b` there are two folders. */
export interface Scope {
  folders: string[];
  variables: ReadonlyMap<string, string>;
}

/** Every path that the words may name. `..` stays, since its meaning depends on symbolic links. */
export function locate(words: string[], { folders }: Scope): string[] {
  return words.flatMap((word) => (word.startsWith('/') ? [word] : folders.map((folder) => `${folder}/${word}`)));
}

export function either(first: Scope, second: Scope): Scope {
  const folders = [...new Set([...first.folders, ...second.folders])];
  const agreed = [...first.variables].filter(([name, value]) => second.variables.get(name) === value);
  return { folders: folders.length > 16 ? [UNKNOWN] : folders, variables: new Map(agreed) };
}

export function assign(scope: Scope, name: string, value: string): Scope {
  return { ...scope, variables: new Map(scope.variables).set(name, value.length > 4096 ? UNKNOWN : value) };
}
