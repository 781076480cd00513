// Compares two outputs of `git ls-files -z` in place. Arrays or sets of all their paths would take longer than git does.
import { type GitPath, splitRecords } from '../paths.ts';

/** Empty at the end. */
const pathAt = (listing: string, at: number): GitPath => listing.slice(at, Math.max(at, listing.indexOf('\0', at)));

/** Git prints the untracked paths in order, and then the tracked ones. Gives 0 if the whole is in order. */
function startOfSecondRun(listing: string): number {
  for (let [at, before] = [0, '']; at < listing.length; at += before.length + 1) {
    const path = pathAt(listing, at);
    if (path < before) return at;
    before = path;
  }
  return 0;
}

/** The paths that only `known` has, and those that only `listed` has. */
export function differences(known: string, listed: string): { gone: Set<GitPath>; unknown: GitPath[] } {
  const start = startOfSecondRun(listed);
  const [gone, unmatched] = [new Set<GitPath>(), splitRecords(listed.slice(0, start))];
  for (let [inKnown, inListed] = [0, start]; inKnown < known.length || inListed < listed.length; ) {
    const ours = pathAt(known, inKnown);
    const theirs = pathAt(listed, inListed);
    if (ours === theirs) {
      inKnown += ours.length + 1;
      inListed += ours.length + 1;
    } else if (ours && (!theirs || ours < theirs)) {
      gone.add(ours);
      inKnown += ours.length + 1;
    } else {
      unmatched.push(theirs);
      inListed += theirs.length + 1;
    }
  }
  return { gone, unknown: unmatched.filter((path) => !gone.delete(path)) };
}
