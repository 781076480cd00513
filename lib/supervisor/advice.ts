import type { AgentRecord } from '../store/agent.ts';
import { readSpec } from '../store/agents.ts';
import { addToLedger, ledgerLine } from '../store/board.ts';
import type { LiveRun } from './live-run.ts';

const filesInLedger = 200;

/** The judge's one line on whether a patch stays within its task. A chain's patch answers to all its steps. */
export async function advise(run: LiveRun, agent: AgentRecord): Promise<string | null> {
  if (!agent.patch) return null;
  const task = [...(agent.chain ?? []), agent.id].map((id) => readSpec({ run: agent.run, id }).focus).join('\n');
  const { files } = agent.patch;
  const [ruling] = await run.judge.decide<'swarm.patch'>([{ decision: 'swarm.patch', input: { task, files } }]);
  if (!ruling) return null;
  const input = { task, files: files.slice(0, filesInLedger) };
  addToLedger(agent.run, [{ ...ledgerLine({ decision: 'swarm.patch', input }, ruling), agent: agent.label }]);
  return ruling.why;
}
