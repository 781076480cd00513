import type { BeeInput } from '../config/task-files.ts';
import type { AgentSpec } from '../store/agent.ts';
import { MuError } from '../util/errors.ts';
import { oneLine } from '../util/plain.ts';
import { beeSpec, type HivePlan } from '../workflows/hive.ts';
import { cast, roleNamed, type Wishes, withOptions, withoutEdits } from './cast.ts';
import type { Situation } from './situation.ts';

const fewestBees = 2;
const mostBees = 6;

function castBee(situation: Situation, own: Wishes): AgentSpec {
  const wishes = { ...withOptions(situation, own), check: undefined, isolation: undefined };
  const reader = withoutEdits(roleNamed(situation, wishes.role ?? 'investigator'));
  const role = { ...reader, tools: [...new Set([...reader.tools, 'browser' as const])] };
  const part = { part: '', label: '', focus: '', role, difficulty: null };
  return { ...cast(situation, wishes, part, situation.config.limits.bee_timeout), resumable: false };
}

export function planHive(situation: Situation, question: string, bees: BeeInput[] | number): HivePlan {
  const { options, config, background, settings } = situation;
  const named = typeof bees === 'number' ? [] : bees;
  const count = typeof bees === 'number' ? bees : bees.length;
  if (count < fewestBees || count > mostBees) {
    throw new MuError('usage', `A hive has ${fewestBees} to ${mostBees} bees, not ${count}.`);
  }
  if (count > settings.maxAgents) {
    throw new MuError(
      'usage',
      `${count} bees exceed limits.max_agents (${settings.maxAgents}); raise it, or use fewer.`,
    );
  }
  if ((options.models?.length ?? 0) > 1) {
    throw new MuError('usage', 'A hive takes one --model; give bees models of their own with --file.');
  }
  const specs = named.map((bee) => beeSpec(castBee(situation, bee), { name: oneLine(bee.name, 40), focus: bee.focus }));
  const twin = specs.find(({ part }, index) => specs.findIndex((other) => other.part === part) !== index);
  if (twin) throw new MuError('usage', `Two bees are named "${twin.label}"; give each its own name.`);
  // With no model named for the session, the helpers use what the first bee uses, and no other provider.
  const sessionIsNamed = options.exec !== undefined || options.models?.length || config.model;
  const { exec, model } = (!sessionIsNamed && named[0]) || {};
  return {
    question,
    background,
    bees: typeof bees === 'number' ? bees : specs,
    template: castBee(situation, { exec, model }),
    lessons: situation.lessonsFor(question),
    verifyAfterMs: config.hive.verify_after,
  };
}
