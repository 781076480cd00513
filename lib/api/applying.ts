// What an apply is asked to do, and what comes of it.
import type { AgentRecord } from '../store/agent.ts';
import type { RunRecord } from '../store/run.ts';
import type { ApplyResult, Rehearsal } from '../workspace/apply/transaction.ts';

export interface ApplyRequest {
  dryRun?: boolean;
  rehearsal?: Rehearsal;
  undo?: boolean;
  markers?: boolean;
  /** Whether no person has looked at the patch. */
  unseen?: boolean;
  /** Whether to check the merged files first, where they are not those that the agents' checks saw. */
  checksFirst?: boolean;
  branch?: string;
  /** Given when the checkout is on another machine, which then does what the request says. Without `agent`, it is a landing's. */
  sendPatch?(run: RunRecord, agent?: AgentRecord): Promise<Taken>;
}

export interface Application {
  /** Of an agent, or of a landing. */
  id: number | string;
  /** `already`: nothing was left to do. `empty`: it has no patch. `in-place`: its edits never were a patch. */
  outcome: 'applied' | 'marked' | 'undone' | 'branched' | 'already' | 'empty' | 'in-place';
  dryRun: boolean;
  root: string | null;
  files: string[];
  conflicts: string[];
  unmarked?: ApplyResult['unmarked'];
  branch?: string;
  commit?: string | null;
  /** The manifests and lock files among `files`. */
  install?: string[];
}

export type Taken = Pick<Application, 'outcome' | 'files'> & Partial<Application>;
