import type { Decision, Decisions, Ruling } from '../decisions.ts';

export type Input<D extends Decision> = Decisions[D]['input'];

/** What a judge thinks of a case, without the judge's name and the time taken. */
export type Opinion<D extends Decision = Decision> = Pick<Ruling<D>, 'verdict' | 'confidence' | 'why'>;

export const rounded = (value: number): number => Number(value.toFixed(2));

/** Turns a score's distance from its threshold into 0.5 to 1. It orders verdicts; it is not a probability. */
export function confidenceOf(margin: number): number {
  return rounded(1 / (1 + Math.exp(-Math.abs(margin))));
}

export function millisecondsSince(start: number): number {
  return rounded(performance.now() - start);
}
