import type { Case, Decision, Ruling } from '../decisions.ts';
import { judgeDelivery } from './deliver.ts';
import { type Input, millisecondsSince, type Opinion } from './opinion.ts';
import { judgePatch } from './patch.ts';
import { judgePublication } from './publish.ts';
import { judgeRelation } from './relate.ts';
import { judgeRouting } from './routing.ts';

const rules: { [D in Decision]: (input: Input<D>) => Opinion<D> } = {
  'swarm.routing': judgeRouting,
  'swarm.patch': judgePatch,
  'hive.publish': judgePublication,
  'hive.deliver': judgeDelivery,
  'hive.relate': judgeRelation,
};

export function ruleEmbedded<D extends Decision>({ decision, input }: Case<D>): Ruling<D> {
  const start = performance.now();
  return { ...rules[decision](input), judge: 'embedded', ms: millisecondsSince(start) };
}
