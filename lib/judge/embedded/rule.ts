import type { Case, Decision, Ruling } from '../decisions.ts';
import { type Input, millisecondsSince, type Opinion } from './opinion.ts';

/** Each indexes its phrases as it loads, and a delegation should not wait for the hive's. */
const rules: { [D in Decision]: () => Promise<(input: Input<D>) => Opinion<D>> } = {
  'swarm.routing': async () => (await import('./routing.ts')).judgeRouting,
  'swarm.patch': async () => (await import('./patch.ts')).judgePatch,
  'hive.publish': async () => (await import('./publish.ts')).judgePublication,
  'hive.deliver': async () => (await import('./deliver.ts')).judgeDelivery,
  'hive.relate': async () => (await import('./relate.ts')).judgeRelation,
};

export async function ruleEmbedded<D extends Decision>({ decision, input }: Case<D>): Promise<Ruling<D>> {
  const judge = await rules[decision]();
  const start = performance.now();
  return { ...judge(input), judge: 'embedded', ms: millisecondsSince(start) };
}
