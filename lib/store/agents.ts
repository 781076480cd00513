import { readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readText, replaceFile, unlessMissing } from '../util/files.ts';
import { type AgentRecord, type AgentSpec, queuedRecord } from './agent.ts';
import { mustReadStored, readStored, writeStored } from './format.ts';
import { type AgentRef, agentPaths, homePaths, makeFolders, runPaths } from './paths.ts';

/** The state comes last: an agent without one does not exist. */
export function createAgent(ref: AgentRef, spec: AgentSpec, brief: string): AgentRecord {
  const paths = agentPaths(ref);
  makeFolders(paths.inbox, paths.outbox);
  if (ref.id > 0) symlinkSync(`../runs/${ref.run}/agents/${ref.id}`, join(homePaths().agents, String(ref.id)));
  writeSpec(ref, spec);
  writeBrief(ref, brief);
  const record = queuedRecord(ref.run, ref.id, spec);
  writeAgent(record);
  return record;
}

export const writeAgent = (record: AgentRecord): void => writeStored(agentPaths(record).state, record);
export const readAgent = (ref: AgentRef): AgentRecord | undefined => readStored(agentPaths(ref).state);
export const mustReadAgent = (ref: AgentRef): AgentRecord => mustReadStored(agentPaths(ref).state);
export const writeSpec = (ref: AgentRef, spec: AgentSpec): void => writeStored(agentPaths(ref).spec, spec);
export const readSpec = (ref: AgentRef): AgentSpec => mustReadStored(agentPaths(ref).spec);
export const writeBrief = (ref: AgentRef, brief: string): void => replaceFile(agentPaths(ref).brief, brief);
export const readBrief = (ref: AgentRef): string => readText(agentPaths(ref).brief) ?? '';
export const writeReport = (ref: AgentRef, report: string): void => replaceFile(agentPaths(ref).report, report);
export const readReport = (ref: AgentRef): string | null => readText(agentPaths(ref).report) || null;

export function findAgent(id: number): AgentRecord | undefined {
  const run = unlessMissing(() => readlinkSync(join(homePaths().agents, String(id))))?.split('/')[2];
  return run === undefined ? undefined : readAgent({ run, id });
}

/** Without a chat's primary. */
export function agentIdsOf(run: string): number[] {
  return listFolder(runPaths(run).agents)
    .map(Number)
    .filter((id) => id > 0)
    .sort((a, b) => a - b);
}

export function agentsOf(run: string): AgentRecord[] {
  return agentIdsOf(run).flatMap((id) => readAgent({ run, id }) ?? []);
}
