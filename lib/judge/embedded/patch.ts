import data from '../../../config/judge/patch.json';
import { type Cues, cueFinder } from '../language/phrases.ts';
import { clip, mentions, specificTerms, termsOfName, tokenize, wordSet } from '../language/tokens.ts';
import { sharedTopic } from '../language/topics.ts';
import type { Input, Opinion } from './opinion.ts';

type FileKind = keyof typeof data.paths | 'source';
type TaskCues = Cues<keyof typeof data.cues>;

interface File {
  path: string;
  kind: FileKind;
  /** The terms of its name, and of its name with its folders. */
  name: string[];
  terms: string[];
  added: number;
  removed: number;
  /** Whether the task speaks of it. */
  named: boolean;
}

const findCues = cueFinder(data.cues);
const kinds = Object.entries(data.paths).map(([kind, lines]) => ({ kind: kind as FileKind, words: wordSet(lines) }));
const sampleSize = 40;
const manyFiles = 60;
const linesOf = (files: File[]): number => files.reduce((sum, { added, removed }) => sum + added + removed, 0);

export function judgePatch({ task, files }: Input<'swarm.patch'>): Opinion<'swarm.patch'> {
  const tokens = tokenize(clip(task));
  const [cues, terms] = [findCues(tokens), specificTerms(tokens)];
  // An even sample bounds the time; a patch of more files is judged mostly by its size anyway.
  const stride = Math.ceil(files.length / sampleSize);
  const sample = files.filter((_, index) => index % stride === 0).map((file) => describe(file, terms));
  const concern =
    brokenLimit(sample, cues) ??
    unaskedRemoval(sample, cues) ??
    unaskedSetup(sample, cues) ??
    (cues.broad ? undefined : (straySource(sample, cues, terms) ?? excess(sample, cues, files.length)));
  return concern
    ? { verdict: { within: false }, confidence: 0.75, why: `May go beyond the task: ${concern}.` }
    : { verdict: { within: true }, confidence: 0.75, why: 'Stays within the task.' };
}

function describe({ path, added, removed }: Input<'swarm.patch'>['files'][number], task: Set<string>): File {
  const words = path
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/);
  const listed = kinds.find((entry) => words.some((word) => entry.words.has(word)))?.kind ?? 'source';
  const kind = path.endsWith('go.mod') ? 'manifest' : listed;
  const terms = termsOfName(path);
  const name = termsOfName(
    path
      .split('/')
      .at(-1)
      ?.replace(/(?<=.)\.\w+$/, '') ?? '',
  );
  const named = terms.some((term) => mentions(task, term));
  return { path, kind, name, terms, added: added ?? 0, removed: removed ?? 0, named };
}

function list(files: File[]): string {
  const rest = files.length > 2 ? ' and others' : '';
  return `${files
    .slice(0, 2)
    .map(({ path }) => path)
    .join(', ')}${rest}`;
}

function brokenLimit(files: File[], cues: TaskCues): string | undefined {
  const forbidden = cues.forbidden?.flatMap((words) => termsOfName(words.split(' ').at(-1) ?? '').slice(0, 2)) ?? [];
  const offLimits = ({ kind, terms }: File): boolean =>
    kind === 'test' ? forbidden.includes('test') : forbidden.some((term) => terms.includes(term));
  const noSource = (cues.testsOnly ?? cues.docsOnly) && !cues.more;
  const ruledOut = files.filter(
    (file) =>
      offLimits(file) ||
      (file.kind === 'source' && noSource && file.removed > (cues.docsOnly ? 0 : 5)) ||
      (file.kind === 'source' && cues.confined && !file.named && files.some(({ named }) => named)),
  );
  return ruledOut.length > 0 ? `it changes ${list(ruledOut)}, which the task leaves out` : undefined;
}

function unaskedRemoval(files: File[], cues: TaskCues): string | undefined {
  const gutted = files.filter(({ kind, added, removed }) => {
    const precious = kind === 'test' || kind === 'migration';
    return (
      kind !== 'lock' &&
      kind !== 'generated' &&
      removed >= (precious ? 20 : 100) &&
      removed > (precious ? 4 : 20) * added
    );
  });
  return gutted.length > 0 && !cues.removal ? `it removes much of ${list(gutted)}` : undefined;
}

function unaskedSetup(files: File[], cues: TaskCues): string | undefined {
  const unasked = files.filter(({ kind, named, removed }) => {
    if (named) return false;
    // New work may bring a dependency or a setting; changing those that exist is another matter.
    if (kind === 'manifest') return !cues.dependencies && !cues.removal && removed > 1;
    if (kind === 'lock') return !cues.dependencies && removed > 50 && !files.some((file) => file.kind === 'manifest');
    if (kind === 'vendored') return !cues.dependencies && !cues.removal;
    if (kind === 'deployment') return !cues.deployment && removed > 0;
    return kind === 'ci' && !cues.ci;
  });
  return unasked.length > 0 ? `it also changes ${list(unasked)}` : undefined;
}

function straySource(files: File[], cues: TaskCues, task: Set<string>): string | undefined {
  // A sweep, such as a rename, touches files of any name, but takes out about as many lines as it puts in.
  const swept = ({ added, removed }: File): boolean => Boolean(cues.sweep) && Math.abs(added - removed) <= 30;
  const source = files.filter((file) => file.kind === 'source' && !swept(file));
  const named = source.filter((file) => file.named);
  const anchors = new Set(named.flatMap(({ name }) => name));
  // Of the files in a folder that the task names, those that it names too are the ones it means.
  const exact = named.filter(({ name }) => name.some((term) => task.has(term)));
  const meant = exact.length > 0 && (cues.tiny ?? cues.removal) ? exact : named;
  const stray = source.filter(
    (file) =>
      !meant.includes(file) &&
      // A few lines added to another file are wiring.
      (file.removed > 5 || file.added > 40) &&
      (meant === exact ||
        cues.tiny ||
        (!file.name.some((term) => anchors.has(term)) && sharedTopic(file.terms, task).strength < 0.5)),
  );
  // With no file named, the task's words may just not be the code's; then only size tells.

  const allowance = meant.length > 0 ? Math.max(cues.tiny ? 15 : 30, linesOf(meant) / 2) : cues.tiny ? 40 : 120;
  return linesOf(stray) > allowance ? `the task does not speak of ${list(stray)}` : undefined;
}

function excess(files: File[], cues: TaskCues, count: number): string | undefined {
  const lines = linesOf(files.filter(({ kind }) => kind === 'source' || kind === 'support' || kind === 'docs'));
  if (cues.sweep) return undefined;
  if (count > (cues.tiny ? 12 : manyFiles)) return `${count} files is a lot for it`;
  const usual = cues.tiny ? 150 : cues.repair ? 700 : Number.POSITIVE_INFINITY;
  return !cues.removal && lines > usual ? `${lines} changed lines is a lot for it` : undefined;
}
