// Clearing up after a runner that has ended, whether it left in order or died.

import { IgnoredEdits } from '../agent/ignored-edits.ts';
import { keepLeftOut } from '../agent/left-out.ts';
import { Report } from '../agent/report.ts';
import { saveWork, unsaved } from '../agent/save.ts';
import { type AgentRecord, finishing, type Outcome } from '../store/agent.ts';
import { readReport, readSpec, writeReport } from '../store/agents.ts';
import { readOwnReport } from '../store/mail.ts';
import { home, runnerPaths } from '../store/paths.ts';
import { transcriptReader } from '../store/transcript.ts';
import type { Environment } from '../util/environment.ts';
import { messageOf } from '../util/errors.ts';
import { remove } from '../util/files.ts';
import { listClaims, releaseWorktree } from '../workspace/pool/pool.ts';

/** Saves the edits and words of an agent whose runner died, and gives its last record. Its tree must have ended. */
export async function salvage(agent: AgentRecord, env: Environment): Promise<AgentRecord> {
  const [report, ignoredEdits] = [new Report(), new IgnoredEdits()];
  let lastSignAt = agent.activeSince ?? Date.now();
  for (const entry of transcriptReader(agent, 4 << 20).read()) {
    report.observe(entry);
    ignoredEdits.observe(entry);
    lastSignAt = Math.max(lastSignAt, entry.at);
  }
  writeReport(agent, readOwnReport(agent) ?? ((agent.command && readReport(agent)) || report.soFar));
  const outcome: Outcome = { state: 'failed', reason: 'crashed', detail: 'Its runner died.' };
  const ended = { ...agent, ...finishing(agent, outcome, lastSignAt), pid: null, retained: false };
  try {
    const { repository } = readSpec(agent);
    const workspace = repository && { repository, home: home(), env };
    const saved = { ...ended, ...(await saveWork(workspace, agent)) };
    const { patch, notices } = await keepLeftOut(workspace, saved, ignoredEdits);
    return { ...saved, patch, notices: [...new Set([...saved.notices, ...notices])] };
  } catch (error) {
    return { ...ended, unsaved: true, detail: `${outcome.detail} ${unsaved(agent, messageOf(error))}` };
  }
}

/** Gives back the worktree of a runner that could not, unless it must be kept, and removes the runner's folder. */
export async function clearRunner(name: string, keepWorktree: boolean, env: Environment): Promise<void> {
  const claims = keepWorktree ? [] : listClaims(home()).filter(({ owner }) => owner === name);
  for (const { repository, worktree } of claims) await releaseWorktree({ repository, home: home(), env }, worktree);
  remove(runnerPaths(name).folder);
}
