import type data from '../../../config/judge/patch.json';
import type { Cues } from '../language/phrases.ts';
import { termsOfName } from '../language/tokens.ts';
import { type File, listFiles } from './patch-files.ts';

type TaskCues = Cues<keyof typeof data.cues>;

/** The ways to overstep a task that can be put in words, each with its advice if the patch does so. */
export function concernsAbout(files: File[], cues: TaskCues): Record<string, string | undefined> {
  return { limit: brokenLimit(files, cues), removal: unaskedRemoval(files, cues), setup: unaskedSetup(files, cues) };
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
      (file.kind === 'source' && cues.confined && !file.mentioned && files.some(({ mentioned }) => mentioned)),
  );
  return ruledOut.length > 0 ? `it changes ${listFiles(ruledOut)}, which the task leaves out` : undefined;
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
  return gutted.length > 0 && !cues.removal ? `it removes much of ${listFiles(gutted)}` : undefined;
}

function unaskedSetup(files: File[], cues: TaskCues): string | undefined {
  const unasked = files.filter(({ kind, mentioned, removed }) => {
    if (mentioned) return false;
    if (kind === 'litter') return true;
    // New work may bring a dependency or a setting; changing those that exist is another matter.
    if (kind === 'manifest') return !cues.dependencies && !cues.removal && removed > 1;
    if (kind === 'lock') return !cues.dependencies && removed > 50 && !files.some((file) => file.kind === 'manifest');
    if (kind === 'vendored') return !cues.dependencies && !cues.removal;
    if (kind === 'deployment') return !cues.deployment && removed > 0;
    return kind === 'ci' && !cues.ci;
  });
  return unasked.length > 0 ? `it also changes ${listFiles(unasked)}` : undefined;
}
