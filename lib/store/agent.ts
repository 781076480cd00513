import type { Backend } from '../backends/resolve.ts';
import type { Role, Thinking } from '../config/roles/role.ts';
import type { Difficulty } from '../judge/decisions.ts';
import type { PatchFile } from '../workspace/patch/patch-files.ts';
import type { Worktree } from '../workspace/pool/slots.ts';
import type { Repository } from '../workspace/repository.ts';

export type Isolation = 'worktree' | 'shared';
export type State = 'queued' | 'starting' | 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled';

export type Outcome = { detail: string | null } & (
  | { state: 'completed'; reason: null }
  | { state: 'cancelled'; reason: 'stopped' | 'killed' }
  | {
      state: 'failed';
      reason: 'timeout' | 'stalled' | 'budget' | 'check' | 'denied' | 'exit' | 'crashed' | 'auth' | 'quota';
    }
);

export interface Route {
  backend: Backend;
  model: string | null;
}

/** The tools of mu's own that an agent is given. */
export type ToolSet = 'subagents' | 'review';

/** What an agent is to be. Only a failover changes it, before it starts. */
export interface AgentSpec extends Route {
  /** Its place in the workflow, such as `task:0` or `bee:db`. A workflow adds each part once. */
  part: string;
  label: string;
  /** The start of its task, or a bee's angle: what the judge knows of it. */
  focus: string;
  role: Role;
  preferredModel: string | null;
  thinking: Thinking | null;
  /** Set when the judge made a choice for it. */
  difficulty: Difficulty | null;
  cwd: string;
  /** The one that `cwd` is in. */
  repository: Repository | null;
  isolation: Isolation;
  inPlaceBecause: string | null;
  check: string | null;
  timeoutMs: number;
  /** Whether what it says goes before the judge, for the board. */
  bee: boolean;
  /** Whether its session may be kept for `resume`. */
  resumable: boolean;
  tools: ToolSet | null;
  /** Why it is not on the route that it would have taken. */
  notice: string | null;
}

export interface Question {
  id: string;
  title: string;
  why: string;
  /** The start of an edit, as lines of a diff. */
  preview?: string[];
  /** What `approve --always` remembers. */
  key: string;
}

/** An agent as it stands. Its runner writes it; before there is one, and after it has died, the supervisor does. */
export interface AgentRecord
  extends Pick<AgentSpec, 'part' | 'label' | 'model' | 'thinking' | 'difficulty' | 'isolation' | 'inPlaceBecause'> {
  id: number;
  run: string;
  role: string;
  backend: string;
  /** Whether it is a command in a pty, and not an ACP agent. */
  command: boolean;
  state: State;
  reason: Outcome['reason'];
  detail: string | null;
  cwd: string | null;
  runner: string | null;
  pid: number | null;
  retained: boolean;
  /** The backend's own id for its session. */
  session: string | null;
  /** Whether its backend could not be started. */
  unlaunchable: boolean;
  /** Time before `activeSince`. */
  elapsedMs: number | null;
  activeSince: number | null;
  finishedAt: number | null;
  /** The starts and ends of its latest stretches of work before `activeSince`. */
  stretches: [start: number, end: number][];
  /** `discards` are the files in which it takes the user's uncommitted work out. */
  patch: { files: PatchFile[]; advice: string | null; discards?: string[] } | null;
  check: { command: string; exitCode: number | null; output: string | null } | null;
  usage: { tokens: number | null; costUsd: number | null };
  quota: { percentLeft: number; resetsAt: string | null } | null;
  question: Question | null;
  denied: string[];
  notices: string[];
  activity: string | null;
  /** Its last words, and the files that it touched last. */
  recent: string;
  touched: string[];
  /** How many messages of its inbox the backend has taken. */
  taken: number;
  /** The earlier steps of its chain, if it is in one. */
  chain: number[] | null;
  /** Whether `mu drop` has discarded its result. */
  dropped: boolean;
  worktree: Worktree | null;
  /** The trees between which its patch lies. `from` is set once its files are ready. */
  from: string | null;
  to: string | null;
  /** The user's HEAD at `from`. */
  head: string | null;
  /** Whether its files hold what a check wrote after `to` was saved. */
  checked: boolean;
  /** Whether its worktree is kept, since it may hold edits that are in no patch. */
  unsaved: boolean;
}

export function isFinished({ state }: { state: State }): boolean {
  return state === 'completed' || state === 'failed' || state === 'cancelled';
}

export function isActive(agent: { state: State }): boolean {
  return agent.state !== 'queued' && !isFinished(agent);
}

export function elapsedMs(agent: AgentRecord, now: number = Date.now()): number | null {
  return agent.activeSince === null ? agent.elapsedMs : (agent.elapsedMs ?? 0) + Math.max(0, now - agent.activeSince);
}

/** The fields that change when a finished agent goes back to work. */
export function beginning(): Partial<AgentRecord> {
  return { reason: null, detail: null, finishedAt: null, retained: false, denied: [], activeSince: Date.now() };
}

/** The fields that change when an agent ends. */
export function finishing(agent: AgentRecord, outcome: Outcome, now: number = Date.now()): Partial<AgentRecord> {
  const stillness = { activeSince: null, question: null, activity: null };
  const stretches =
    agent.activeSince === null
      ? agent.stretches
      : [...agent.stretches.slice(-19), [agent.activeSince, now] as [number, number]];
  return { ...outcome, ...stillness, stretches, elapsedMs: elapsedMs(agent, now), finishedAt: now };
}

export function queuedRecord(run: string, id: number, spec: AgentSpec): AgentRecord {
  const { part, label, model, thinking, difficulty, isolation, inPlaceBecause } = spec;
  return {
    id,
    run,
    part,
    label,
    model,
    thinking,
    difficulty,
    isolation,
    inPlaceBecause,
    role: spec.role.name,
    backend: spec.backend.name,
    command: spec.backend.kind === 'exec',
    check: spec.check === null ? null : { command: spec.check, exitCode: null, output: null },
    notices: spec.notice ? [spec.notice] : [],
    state: 'queued',
    reason: null,
    detail: null,
    cwd: null,
    runner: null,
    pid: null,
    retained: false,
    session: null,
    unlaunchable: false,
    elapsedMs: null,
    activeSince: null,
    finishedAt: null,
    stretches: [],
    patch: null,
    usage: { tokens: null, costUsd: null },
    quota: null,
    question: null,
    denied: [],
    activity: null,
    recent: '',
    touched: [],
    taken: 0,
    chain: null,
    dropped: false,
    worktree: null,
    from: null,
    to: null,
    head: null,
    checked: false,
    unsaved: false,
  };
}

export const isBee = ({ part }: { part: string }): boolean => part.startsWith('bee:');
export const isVerifier = ({ part }: { part: string }): boolean => part.startsWith('verify:');
