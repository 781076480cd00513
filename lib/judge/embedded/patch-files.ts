import data from '../../../config/judge/patch.json';
import { mentions, termsOfName, wordSet } from '../language/tokens.ts';
import type { Input } from './opinion.ts';

type FileKind = keyof typeof data.paths | 'source';

export interface File {
  path: string;
  folder: string;
  kind: FileKind;
  /** The terms of the file's name, and of its whole path. */
  name: string[];
  terms: string[];
  added: number;
  removed: number;
  /** How much the task mentions the file: one for each term of its path, and one more if any is in its name. */
  mentioned: number;
}

const kinds = Object.entries(data.paths).map(([kind, lines]) => ({ kind: kind as FileKind, words: wordSet(lines) }));

export function describeFile({ path, added, removed }: Input<'swarm.patch'>['files'][number], task: Set<string>): File {
  const words = path
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/);
  words.push(path.slice(path.lastIndexOf('.')).toLowerCase());
  const listed = kinds.find((entry) => words.some((word) => entry.words.has(word)))?.kind ?? 'source';
  const kind = /node_modules\/|^Pods\//.test(path) ? 'vendored' : path.endsWith('go.mod') ? 'manifest' : listed;
  const terms = termsOfName(path);
  const name = termsOfName(
    path
      .split('/')
      .at(-1)
      ?.replace(/(?<=.)\.\w+$/, '') ?? '',
  );
  const shared = new Set(terms.filter((term) => mentions(task, term)));
  const mentioned = shared.size + Number(name.some((term) => shared.has(term)));
  return {
    path,
    folder: path.slice(0, path.lastIndexOf('/') + 1),
    kind,
    name,
    terms,
    added: added ?? 0,
    removed: removed ?? 0,
    mentioned,
  };
}

export function listFiles(files: File[]): string {
  const rest = files.length > 2 ? ' and others' : '';
  return `${files
    .slice(0, 2)
    .map(({ path }) => path)
    .join(', ')}${rest}`;
}
