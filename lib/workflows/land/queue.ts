// The merge queue's decisions: what to do next, and what each outcome changes. All of it is pure.
import type { Snapshot } from '../../workspace/shapes.ts';
import {
  type Candidate,
  type Checked,
  type Fault,
  type LandingCheck,
  type LandingPlan,
  type LandingRecord,
  type Merged,
  mostRounds,
  type Repair,
} from './stored.ts';

const mostRepairs = 2;

export interface Queue {
  plan: LandingPlan;
  own: LandingRecord;
}
type Changes = Partial<LandingRecord>;

export type Move =
  { type: 'look' | 'checkBase' | 'deliver' } | { type: 'try'; ids: number[] } | { type: 'repair'; id: number };

/** What came of merging some patches onto the accepted ones. `checked` is null where there is no check. */
export interface Trial {
  merged: Merged[];
  faults: Fault[];
  checked: Checked | null;
}

const newRound = {
  base: null,
  present: [],
  baseline: null,
  accepted: [],
  passed: null,
  suspects: [],
  failure: null,
  triedAlone: [],
} satisfies Changes;

export function emptyQueue(faults: Fault[] = [], repairs: Repair[] = []): LandingRecord {
  return { ...newRound, rounds: 0, faults, repairs, repairing: null, checkRuns: 0, end: null };
}

export const idsOf = (some: { id: number }[]): number[] => some.map(({ id }) => id);
export const withId = <T extends { id: number }>(some: T[], id: number): T | undefined =>
  some.find((one) => one.id === id);
export const patchOf = ({ plan }: Queue, id: number): Candidate => withId(plan.patches, id) as Candidate;

/** The other patches that are part of this one. */
export const heldBy = (queue: Queue, id: number): number[] =>
  withId(queue.own.repairs, id)?.holds ?? patchOf(queue, id).needs;

/** The patches in the accepted files, once `more` have been merged too. */
export function included(queue: Queue, more: number[] = []): Set<number> {
  const { accepted, present } = queue.own;
  return new Set([...present, ...[...idsOf(accepted), ...more].flatMap((id) => [...heldBy(queue, id), id])]);
}

export function checksFor(queue: Queue, more: number[]): LandingCheck[] {
  const own = [...included(queue, more)].flatMap((id) => patchOf(queue, id).check ?? []);
  return [...new Map([...queue.plan.checks, ...own].map((check) => [JSON.stringify(check), check])).values()];
}

const attemptsAt = ({ own }: Queue, id: number): number => withId(own.repairs, id)?.attempts ?? 0;
const isProven = (queue: Queue, id: number): boolean =>
  patchOf(queue, id).proven || withId(queue.own.repairs, id) !== undefined;

/** A patch that was part of another's repair has had its chance. */
function canRepair(queue: Queue, { id, isFinal }: Fault): boolean {
  const { plan, own } = queue;
  if (isFinal || !plan.repair || (patchOf(queue, id).command && !plan.worker)) return false;
  return attemptsAt(queue, id) < mostRepairs && !own.repairs.some((one) => one.attempts > 0 && one.holds.includes(id));
}

/** The patches to try. One that is part of another is tried by itself only once that one has been given up. */
function waiting(queue: Queue): number[] {
  const { plan, own } = queue;
  const done = included(queue);
  const givenUp = idsOf(own.faults.filter((fault) => !canRepair(queue, fault)));
  const open = plan.patches.filter(({ id }) => !done.has(id) && !givenUp.includes(id));
  const passedOver = new Set([...idsOf(own.faults), ...open.flatMap(({ id }) => heldBy(queue, id))]);
  const ready = open.filter(({ id, needs }) => {
    const held = new Set(heldBy(queue, id));
    return !passedOver.has(id) && needs.every((need) => held.has(need) || done.has(need));
  });
  // A repaired patch is against the files of those that were accepted before it.
  const repaired = idsOf(own.repairs);
  return idsOf(ready).sort((a, b) => repaired.indexOf(a) - repaired.indexOf(b));
}

/** Bisecting needs green files to start from. */
const isRed = ({ accepted, baseline }: LandingRecord): boolean =>
  accepted.length === 0 && baseline !== null && baseline !== 'green';

const mayTurnGreen = (queue: Queue): number | undefined =>
  queue.own.suspects.find((id) => isProven(queue, id) && !queue.own.triedAlone.includes(id));

export function nextMove(queue: Queue): Move {
  const { base, repairing, suspects, accepted, baseline, faults } = queue.own;
  if (!base) return { type: 'look' };
  if (repairing) return { type: 'repair', id: repairing.repair.id };
  if (suspects.length > 0) {
    if (accepted.length === 0 && baseline === null) return { type: 'checkBase' };
    if (isRed(queue.own)) return { type: 'try', ids: [mayTurnGreen(queue) as number] };
    return { type: 'try', ids: suspects.slice(0, Math.ceil(suspects.length / 2)) };
  }
  const ids = waiting(queue);
  if (ids.length > 0) return { type: 'try', ids };
  const repairable = faults.filter((fault) => canRepair(queue, fault));
  // On red files, a patch that once passed is the likeliest to mend them.
  const next = (isRed(queue.own) && repairable.find(({ id }) => isProven(queue, id))) || repairable[0];
  return next ? { type: 'repair', id: next.id } : { type: 'deliver' };
}

/** Gives `changes`, with the suspects blamed if nothing more can be learnt about them. */
function withBlame({ plan, own: before }: Queue, changes: Changes): Changes {
  const own = { ...before, ...changes };
  const { suspects, failure, faults, accepted, baseline } = own;
  if (!failure || suspects.length === 0 || (accepted.length === 0 && baseline === null)) return changes;
  if (isRed(own) ? mayTurnGreen({ plan, own }) !== undefined : suspects.length > 1) return changes;
  const why = isRed(own) ? 'The check fails with it, as it does without' : 'It breaks the check';
  const blamed = suspects.map((id): Fault => ({ id, outcome: 'check', why, failure }));
  return { ...changes, suspects: [], faults: [...faults, ...blamed] };
}

export function afterLook({ own }: Queue, base: Snapshot, present: number[]): Changes {
  return { base, present, rounds: own.rounds + 1 };
}

export function afterTrial(queue: Queue, tried: number[], { merged, faults: found, checked }: Trial): Changes {
  const { own } = queue;
  const ids = idsOf(merged);
  const faults = [...own.faults, ...found];
  if (ids.length === 0) return { faults, suspects: [] };
  // What is known of the suspects holds only while they merge as they did.
  const suspects = ids.length === tried.length ? own.suspects : [];
  if (checked?.exitCode) {
    const triedAlone = ids.length === 1 && own.accepted.length === 0 ? [...own.triedAlone, ...ids] : own.triedAlone;
    const narrowed = isRed(own) && suspects.length > 0 ? {} : { suspects: ids, failure: checked };
    return withBlame(queue, { faults, triedAlone, ...narrowed });
  }
  return withBlame(queue, {
    // Those that failed on red files may pass on green ones.
    faults: isRed(own) ? faults.filter(({ outcome }) => outcome !== 'check') : faults,
    accepted: [...own.accepted, ...merged],
    passed: checked,
    suspects: suspects.filter((id) => !ids.includes(id)),
  });
}

export function afterBaseCheck(queue: Queue, checked: Checked | null): Changes {
  if (!checked?.exitCode) return withBlame(queue, { baseline: 'green' });
  if (queue.plan.patches.some(({ id }) => isProven(queue, id))) return withBlame(queue, { baseline: checked });
  const why = 'The check fails with and without the patches, and none of them has passed it';
  return { baseline: checked, end: { why, isRed: true } };
}

/** `repair` is undefined if no new patch came of it. With `failure`, there is no further attempt. */
export function afterRepair({ own }: Queue, id: number, repair?: Repair, failure?: string): Changes {
  const others = <T extends { id: number }>(some: T[]): T[] => some.filter((one) => one.id !== id);
  const fault = withId(own.faults, id) as Fault;
  const final = failure === undefined ? [] : [{ ...fault, why: `${fault.why}, and ${failure}`, isFinal: true }];
  const repairs = repair ? [...others(own.repairs), repair] : own.repairs;
  return { repairing: null, repairs, faults: [...others(own.faults), ...final] };
}

/** What passed could not be delivered: the files have changed, or something is in the way of the patches in `faults`. */
export function afterRefusal({ own }: Queue, faults: Fault[] = []): Changes {
  if (own.rounds < mostRounds) return { ...newRound, faults: [...own.faults, ...faults] };
  return { end: { why: `Your files changed during each of ${mostRounds} checks` } };
}
