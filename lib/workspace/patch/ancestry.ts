// A patch holds the patches of all the agents that its own agent started from.

export interface Member {
  id: number;
  /** All its ancestors. */
  chain: number[] | null;
}

export interface Relative extends Member {
  /** Its patch folder. */
  folder: string;
}

export const buildsOn = ({ chain }: Member, { id }: Member): boolean => chain?.includes(id) ?? false;

/** Each comes after its ancestors, whatever their ids. */
export const ancestorsFirst = <M extends Member>(members: M[]): M[] =>
  members.toSorted((a, b) => (a.chain?.length ?? 0) - (b.chain?.length ?? 0));

/** Those that no other of them builds on. */
export function tipsOf<M extends Member>(members: M[]): M[] {
  const builtOn = new Set(members.flatMap(({ chain }) => chain ?? []));
  return members.filter(({ id }) => !builtOn.has(id));
}

interface Merger<M, Work> {
  nothing: Work;
  workOf(member: M): Work | Promise<Work>;
  merge(base: Work, ours: Work, theirs: Work): Promise<Work>;
}

/** Merges their work as git merges branches: the base of two sides is the merged work of their common ancestors. */
export function mergeMembers<M extends Member, Work>(members: M[], merger: Merger<M, Work>): Promise<Work> {
  const known = new Map<string, Work>();
  const mergeAll = async (some: M[]): Promise<Work> => {
    const tips = tipsOf(some);
    const key = tips.map(({ id }) => id).join();
    let merged = known.get(key);
    if (merged !== undefined) return merged;
    const held = new Set<number>();
    for (const tip of tips) {
      const work = await merger.workOf(tip);
      const common = some.filter((member) => held.has(member.id) && buildsOn(tip, member));
      merged = merged === undefined ? work : await merger.merge(await mergeAll(common), merged, work);
      for (const id of tip.chain ?? []) held.add(id);
    }
    known.set(key, merged ?? merger.nothing);
    return merged ?? merger.nothing;
  };
  return mergeAll(members);
}
