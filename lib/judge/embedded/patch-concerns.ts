import data from '../../../config/judge/patch.json';
import type { Cues } from '../language/phrases.ts';
import { termsOfName } from '../language/tokens.ts';
import { type File, listFiles } from './patch-files.ts';

type TaskCues = Cues<keyof typeof data.cues>;

const platforms = data.platforms.map(termsOfName);
const kindNames = new Map(Object.entries(data.kindNames).map(([kind, names]) => [kind, termsOfName(names)]));
const objectOf = (phrase: string): string[] => termsOfName(phrase.split(' ').at(-1) ?? '');

/** The ways to overstep a task that can be put in words, each with its advice if the patch does so. */
export function concernsAbout(files: File[], cues: TaskCues, task: Set<string>): Record<string, string | undefined> {
  return {
    limit: brokenLimit(files, cues),
    platform: otherPlatform(files, task),
    removal: unaskedRemoval(files, cues),
    setup: unaskedSetup(files, cues),
  };
}

function otherPlatform(files: File[], task: Set<string>): string | undefined {
  const misplaced = platforms.flatMap((rivals) => {
    const isForRival = ({ terms }: File): boolean => rivals.some((name) => terms.includes(name) && !task.has(name));
    return rivals.some((name) => task.has(name)) ? files.filter(isForRival) : [];
  });
  return misplaced.length > 0
    ? `it changes ${listFiles(misplaced)}, for another platform than the task names`
    : undefined;
}

function brokenLimit(files: File[], cues: TaskCues): string | undefined {
  const forbidden = cues.forbidden?.flatMap((phrase) => objectOf(phrase).slice(0, 2)) ?? [];
  const place = objectOf(cues.bounds?.[0] ?? '');
  const inBounds = ({ terms }: File): boolean => place.every((term) => terms.includes(term));
  const namesOf = ({ kind, terms }: File): string[] =>
    kind === 'test' ? [kind] : terms.concat(kindNames.get(kind) ?? []);
  const noSource = (cues.testsOnly ?? cues.docsOnly) && !cues.more;
  const ruledOut = files.filter(
    (file) =>
      namesOf(file).some((name) => forbidden.includes(name)) ||
      (file.kind !== 'test' && !inBounds(file) && files.some(inBounds)) ||
      (cues.byFixing && files.every(({ kind }) => kind === 'test' || kind === 'ci')) ||
      (file.kind === 'source' && noSource && file.removed > (cues.docsOnly ? 0 : 5)) ||
      (file.kind === 'source' && cues.confined && !file.mentioned && files.some(({ mentioned }) => mentioned)),
  );
  return ruledOut.length > 0 ? `it changes ${listFiles(ruledOut)}, which the task leaves out` : undefined;
}

function unaskedRemoval(files: File[], cues: TaskCues): string | undefined {
  const mostlyRemoved = files.filter(({ kind, added, removed }) => {
    const isValuable = kind === 'test' || kind === 'migration';
    if (kind === 'lock' || kind === 'generated') return false;
    return removed >= (isValuable ? 20 : 100) && removed > (isValuable ? 4 : 20) * added;
  });
  return mostlyRemoved.length > 0 && !cues.removal ? `it removes much of ${listFiles(mostlyRemoved)}` : undefined;
}

function unaskedSetup(files: File[], cues: TaskCues): string | undefined {
  const unasked = files.filter(({ kind, mentioned, added, removed }) => {
    if (kind === 'litter') return (added > removed || removed === 0) && mentioned < 2;
    // A patch of one file is the task's work, whatever kind of file it takes.
    if (mentioned || files.length === 1) return false;
    // New work may bring a dependency or a setting; changing those that exist is another matter.
    if (kind === 'manifest') return !cues.removal && removed > (cues.dependencies ? 8 : 1);
    if (kind === 'lock') return !cues.dependencies && removed > 50 && !files.some((file) => file.kind === 'manifest');
    if (kind === 'vendored') return !cues.removal && !files.some((file) => file.kind === 'manifest');
    if (kind === 'deployment') return !cues.deployment && (removed > 0 || added > 4);
    return kind === 'ci' && !cues.ci;
  });
  return unasked.length > 0 ? `it also changes ${listFiles(unasked)}` : undefined;
}
