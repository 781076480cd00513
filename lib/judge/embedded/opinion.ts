import type { Decision, Decisions, Ruling } from '../decisions.ts';

export type Input<D extends Decision> = Decisions[D]['input'];

/** What a judge thinks of a case, before it is signed and timed. */
export type Opinion<D extends Decision = Decision> = Pick<Ruling<D>, 'verdict' | 'confidence' | 'why'>;

/** Turns a score's distance from its threshold into 0.5 to 1. It orders verdicts; it is not a probability. */
export function confidenceOf(margin: number): number {
  return Number((1 / (1 + Math.exp(-Math.abs(margin)))).toFixed(2));
}

export function millisecondsSince(start: number): number {
  return Number((performance.now() - start).toFixed(2));
}
