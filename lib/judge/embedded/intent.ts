import data from '../../../config/judge/routing.json';
import { type Cues, cueFinder } from '../language/phrases.ts';
import { type Token, wordSet } from '../language/tokens.ts';

export type TaskCues = Cues<keyof typeof data.cues>;

export const findTaskCues = cueFinder(data.cues);

const editVerbs = wordSet(data.editVerbs);
const readVerbs = wordSet(data.readVerbs);
const findOrders = cueFinder(data.orders);

export interface Orders {
  /** The first order that is known to change something. */
  edit?: string;
  /** The first order whose verb is on neither list, and so may change something. */
  unknown?: string;
  /** The first order that is known only to read. */
  read?: string;
}

/** Looks at verbs in the imperative only: "review the fix" and "do not fix it" order no change. */
export function ordersIn(sentences: Token[][]): Orders {
  const orders: Orders = {};
  for (const sentence of sentences) {
    const found = findOrders(sentence);
    const aboutProse = new Set(found.prose?.map((words) => words.split(' ')[0]));
    const verbsOf = (phrases: string[] = []): string[] =>
      phrases.map((words) => words.split(' ').at(-1) ?? '').filter((verb) => !aboutProse.has(verb));
    orders.edit ??= verbsOf(found.verb).find((verb) => editVerbs.has(verb));
    orders.read ??= verbsOf(found.verb).find((verb) => readVerbs.has(verb));
    orders.unknown ??= verbsOf(found.transitive).find((verb) => !readVerbs.has(verb) && !/(?:ing|ed|s)$/.test(verb));
  }
  return orders;
}

/** Whether any sentence starts with an order to change something. */
export function opensWithEdit(sentences: Token[][]): boolean {
  return sentences.some((sentence) => ordersIn([sentence]).edit === sentence[1]?.text);
}
