import { recipeFor } from '../agent/recipe.ts';
import { planRun } from '../planning/plan-run.ts';
import type { StartRequest } from '../planning/request.ts';
import { assess, secretsFor } from '../planning/situation.ts';
import { addToLedger } from '../store/board.ts';
import { nextNumber } from '../store/numbers.ts';
import { createRun, recentRunsOf } from '../store/runs.ts';
import { MuError } from '../util/errors.ts';
import type { Supervisor } from './supervisor.ts';

/** Gives the run's id once its first agents exist. */
export async function startRun(supervisor: Supervisor, request: StartRequest, repeated: boolean): Promise<string> {
  const endUnwanted = request.work.kind === 'delegation' ? supervisor.spares.anticipate() : undefined;
  let endUntaken: (() => void) | undefined;
  try {
    const situation = await assess(request.options, request.env);
    const earlier = repeated && recentRunsOf(situation.project, 50).find(({ key }) => key === request.key);
    if (earlier) return earlier.id;
    const secrets = secretsFor(situation.config, request.env);
    const { run, plan, packet } = await planRun(situation, request, (draft, first) => {
      const recipes = first.slice(0, draft.settings.maxAgents).map((spec) => recipeFor(draft, spec, secrets));
      endUntaken = supervisor.spares.expect(recipes);
      return () => {};
    });
    if (supervisor.closing) throw new MuError('failure', 'mu is shutting down; run the command again.');
    const parent = run.parent === null ? undefined : supervisor.openChat(run.parent);
    if (parent?.record.ending) throw new MuError('failure', `The session ${run.parent} is ending; start a new one.`);
    run.id = `r${nextNumber('run')}`;
    createRun(run, plan, packet);
    addToLedger(run.id, situation.ledger);
    parent?.markChat({ children: [...(parent.record.chat?.children ?? []), run.id] });
    supervisor.hold(run, secrets, plan).advance();
    return run.id;
  } finally {
    endUntaken?.();
    endUnwanted?.();
  }
}
