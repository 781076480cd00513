import type { Case, Decision, Ruling } from '../decisions.ts';
import { type Input, millisecondsSince, type Opinion } from './opinion.ts';

/** Each judge indexes its phrases as it loads, so it is loaded at its first use: a delegation needs none of the hive's. */
const judges: { [D in Decision]: () => Promise<(input: Input<D>) => Opinion<D>> } = {
  'swarm.routing': async () => (await import('./routing.ts')).judgeRouting,
  'swarm.patch': async () => (await import('./patch.ts')).judgePatch,
  'hive.publish': async () => (await import('./publish.ts')).judgePublication,
  'hive.deliver': async () => (await import('./deliver.ts')).judgeDelivery,
  'hive.relate': async () => (await import('./relate.ts')).judgeRelation,
};

export async function decideEmbedded<D extends Decision>({ decision, input }: Case<D>): Promise<Ruling<D>> {
  const judge = await judges[decision]();
  const start = performance.now();
  return { ...judge(input), judge: 'embedded', ms: millisecondsSince(start) };
}
