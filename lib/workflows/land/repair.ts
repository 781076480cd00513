// The effect that sends a patch back to its author, or to a worker, with the merged files.
import { join, relative } from 'node:path';
import { type AgentRecord, isFinished, type StartingFiles } from '../../store/agent.ts';
import { mustReadAgent, readBrief, readSpec } from '../../store/agents.ts';
import { type AgentRef, agentPaths } from '../../store/paths.ts';
import { MuError } from '../../util/errors.ts';
import { oneLine, shellQuote } from '../../util/plain.ts';
import { readPatch } from '../../workspace/patch/patch-files.ts';
import { toText } from '../../workspace/paths.ts';
import { composeBrief } from '../brief.ts';
import { relock } from './check.ts';
import type { Landing } from './landing.ts';
import { repairTask, workerTask } from './prompts.ts';
import { afterRepair, checksFor, heldBy, included, patchOf, withId } from './queue.ts';
import type { Fault, LandingCheck, Repair } from './stored.ts';

async function mergedFiles(landing: Landing, id: number): Promise<StartingFiles> {
  const { base, tree: from } = landing;
  const stack = landing.stack();
  const merge = await stack.merge(from, id, included(landing));
  const relocked = merge.conflicts.length > 0 && (await relock(landing, from, merge));
  const conflicts = [...(await landing.markersIn(stack, id)), ...(relocked ? [] : merge.conflicts.map(toText))];
  return { base: { ...base, tree: from }, from, tree: relocked || merge.tree, conflicts: [...new Set(conflicts)] };
}

/** The check as an agent that starts in `cwd` has to run it. */
function commandIn(cwd: string, root: string, { command, folder }: LandingCheck): string {
  const way = relative(cwd, join(root, folder));
  return way ? `cd ${shellQuote(`./${way}`)} || exit\n${command}` : command;
}

/** Stores who is to do the repair, and sets that agent to work. Gives the reason if nobody can. */
async function begin(landing: Landing, { id, why, failure }: Fault): Promise<string | undefined> {
  const { run, plan, own, ws } = landing;
  const files = await mergedFiles(landing, id);
  const holder = landing.readHolder(id);
  const { cwd, focus } = readSpec(holder);
  const wanted = failure ?? patchOf(landing, id).check ?? checksFor(landing, [])[0];
  const check = wanted ? commandIn(cwd, ws.repository.root, wanted) : null;
  const [earlier, inTree] = [withId(own.repairs, id), included(landing)];
  const assign = (by: AgentRef, after: number | null): void => {
    const original = earlier?.original ?? holder.to ?? '';
    const holds = heldBy(landing, id).filter((need) => !inTree.has(need));
    const attempts = (earlier?.attempts ?? 0) + 1;
    const repair = { id, by: { run: by.run, id: by.id }, from: files.from, holds, original, attempts };
    run.save({ repairing: { repair: { ...repair, why: earlier?.attempts ? earlier.why : why }, after } });
  };
  landing.stopped.signal.throwIfAborted();
  if (!holder.command) {
    const theirs = run.host.open(holder.run);
    theirs.secrets ??= run.secrets;
    if (theirs.record.finishedAt !== null)
      theirs.mark({ settings: { ...theirs.record.settings, attended: run.record.settings.attended } });
    assign(holder, holder.finishedAt);
    try {
      await run.host.resume(theirs, holder.id, { prompt: repairTask(failure), spec: { check }, files });
      return undefined;
    } catch (error) {
      if (!(error instanceof MuError)) throw error;
      if (!plan.worker) return `it cannot go back to its author (${error.message})`;
    }
  }
  if (!plan.worker) return 'no model is ready to repair it';
  const label = `repair-${patchOf(landing, id).label}`;
  const spec = { ...plan.worker, part: `repair:${id}`, label, focus, cwd, check, start: files };
  // A worker that was added just before a crash has not been started.
  const added = run.subagents.find(({ part, runner }) => part === spec.part && runner === null);
  assign(added ?? run.add(spec, composeBrief(spec, plan.background, [], workerTask(readBrief(holder), failure))), null);
  run.host.stepSoon();
  return undefined;
}

/** Why no further attempt is made. One whose check failed, or whose process died, leaves a patch to try. */
function whyGivenUp(agent: AgentRecord): string | undefined {
  if (agent.state === 'completed' || agent.reason === 'check' || agent.reason === 'crashed') return undefined;
  return `its repair ended as ${agent.reason}${agent.detail ? ` (${oneLine(agent.detail).replace(/\.$/, '')})` : ''}`;
}

function conclude(landing: Landing, repair: Repair, agent: AgentRecord): void {
  const { id, from, attempts } = repair;
  const patch = readPatch(agentPaths(agent).patch);
  const isTakenBack = agent.from === from && agent.to === from;
  const failure = whyGivenUp(agent) ?? (isTakenBack ? 'its repair left nothing of it' : undefined);
  // An agent that never got the files leaves the patch as it was.
  const { by, holds } = { by: landing.holderOf(id), holds: heldBy(landing, id) };
  const unchanged = { ...repair, by, holds, from: withId(landing.own.repairs, id)?.from ?? '', attempts };
  landing.run.save(afterRepair(landing, id, patch?.from === from ? repair : unchanged, failure));
}

export async function repairPatch(landing: Landing, id: number): Promise<void> {
  const { run } = landing;
  const stored = landing.own.repairing;
  const agent = stored && mustReadAgent(stored.repair.by);
  if (!agent || (isFinished(agent) && agent.finishedAt === stored.after)) {
    const refusal = await begin(landing, withId(landing.own.faults, id) as Fault);
    if (refusal) return run.save(afterRepair(landing, id, undefined, refusal));
  }
  const repair = landing.own.repairing?.repair as Repair;
  conclude(landing, repair, await landing.whenFinished(repair.by));
}

/** An author works in its own run, which the end of this one would not reach. */
export async function endRepair({ own, run }: Landing): Promise<void> {
  const by = own.repairing?.repair.by;
  if (by) await run.host.end({ run: by.run, agents: [by.id], whole: false, reason: 'killed' });
}
