// Whether a patch is safe to apply although no person has looked at it.
import type { AgentRecord } from '../../store/agent.ts';
import type { RunRecord } from '../../store/run.ts';
import { MuError } from '../../util/errors.ts';
import { listed } from '../../util/plain.ts';
import { git, userGit } from '../git.ts';
import type { Change } from '../patch/changes.ts';
import { toText } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { readHead } from '../snapshot/snapshot.ts';
import { findDiscards } from './discards.ts';
import { ancestorsOf } from './lineage.ts';

/** Where the user's checkout stands. */
export interface Position {
  head: string | null;
  branch: string | null;
  /** What git is in the middle of, such as `rebase`. */
  operation: string | null;
}

/** What the holds need to know of an agent. It can be sent to the machine that has the checkout. */
export interface Provenance {
  /** The agent's id, as the user would type it. */
  id: string;
  /** Null where that is not known. */
  startedOn: Position | null;
  weakened: string[];
  needsAnswer?: boolean;
}

export function provenanceOf(run: RunRecord, agent: AgentRecord, id: string): Provenance {
  const isRebased = agent.base && (agent.base.head !== run.snapshot?.head || agent.base.branch !== run.snapshot.branch);
  const start = (isRebased && agent.base) || (run.startedOn ?? (run.snapshot?.branch ? run.snapshot : null));
  return {
    id,
    needsAnswer: agent.needsAnswer !== null,
    startedOn: start && { head: start.head, branch: start.branch, operation: run.repository?.operation ?? null },
    weakened: [...new Set([agent, ...ancestorsOf(agent)].flatMap(({ check }) => check?.weakened ?? []))],
  };
}

/** New commits on the same branch, and a new branch on the same commit, are no move. */
async function describeMove(ws: Workspace, start: Position): Promise<string | undefined> {
  const { operation, root } = ws.repository;
  if (operation && operation !== start.operation) return `You have begun a ${operation} since the agent started`;
  const { head, branch } = await readHead(ws);
  if (head === start.head || (branch !== null && branch === start.branch)) return undefined;
  if (branch === start.branch) {
    const lost = await git(userGit(root, ws.env), ['rev-list', '-1', '--ignore-missing', `${start.head}`, `^${head}`]);
    if (lost === '') return undefined;
  }
  const name = (position: Pick<Position, 'head' | 'branch'>): string =>
    position.branch ?? `${position.head?.slice(0, 12)}`;
  return `Your checkout has moved from ${name(start)} to ${name({ head, branch })} since the agent started`;
}

/** Throws, with exit 5, if the patch has to wait for a person. `pending` is the part of it that the user lacks. */
export async function holdIfUnsafe(
  ws: Workspace,
  { id, startedOn, weakened, needsAnswer }: Provenance,
  patch: { head: string | null; changes: Change[]; pending: Change[] },
): Promise<void> {
  const hold = (why: string, paths: string[] = []): never => {
    throw new MuError('conflict', `${why}, so nothing was changed; if you want it, run \`mu apply ${id}\`.`, paths);
  };
  if (needsAnswer) hold(`Agent ${id} needs an answer, which \`mu resume ${id}\` gives`);
  if (weakened.length > 0) hold(`The check passes only with the patch's changes to ${listed(weakened)}`, weakened);
  const move = startedOn && (await describeMove(ws, startedOn));
  if (move) hold(move);
  const pending = new Set(patch.pending.map(({ path }) => toText(path)));
  const discards = (await findDiscards(ws, patch.head, patch.changes)).filter((path) => pending.has(path));
  if (discards.length > 0) hold(`The patch takes your uncommitted work out of ${listed(discards)}`, discards);
}
