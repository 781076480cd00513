import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import { discardedFiles } from '../permissions/discarded-files.ts';
import type { FileChange } from '../permissions/effects.ts';
import { destinationOf } from '../permissions/paths.ts';
import type { Policy } from '../permissions/policy.ts';
import type { AgentRecord } from '../store/agent.ts';
import { transcriptReader } from '../store/transcript.ts';
import { messageOf } from '../util/errors.ts';
import { isInside, unlessMissing } from '../util/files.ts';
import { listed } from '../util/plain.ts';
import { git, userGit } from '../workspace/git.ts';
import { splitRecords, toText } from '../workspace/paths.ts';
import type { Workspace } from '../workspace/repository.ts';
import { openStore } from '../workspace/store.ts';

export type PlacedPolicy = Policy & { workspace: Workspace | null };

/** File times come from a coarser clock than the transcript's. */
const clockSlackMs = 20;

/** Gives a test of whether one of the agent's commands or edits was running at a time. */
function toolTimes(agent: AgentRecord): (time: number) => boolean {
  const starts = new Map<string, number>();
  const spans: [number, number][] = [];
  for (const entry of transcriptReader(agent).read()) {
    // A tool that waits for an answer has not started yet.
    if (entry.type === 'permission') for (const id of starts.keys()) starts.set(id, entry.at);
    if (entry.type !== 'tool' || (entry.kind !== 'execute' && entry.kind !== 'edit')) continue;
    const start = starts.get(entry.id) ?? entry.at;
    if (entry.status === 'running') starts.set(entry.id, start);
    else {
      spans.push([start - clockSlackMs, entry.at + clockSlackMs]);
      starts.delete(entry.id);
    }
  }
  return (time) => spans.some(([start, end]) => start <= time && time <= end);
}

/** Objects when an agent would discard the only copy of a user's file. */
export class RemovalGuard {
  readonly #policy: PlacedPolicy;
  readonly #agent: AgentRecord;
  /** When each file that the agent wrote to was first made. Editors replace a file, which then seems new. */
  readonly #births = new Map<string, number>();

  constructor(policy: PlacedPolicy, agent: AgentRecord) {
    this.#policy = policy;
    this.#agent = agent;
  }

  async objectionTo(changes: FileChange[] = []): Promise<string | undefined> {
    try {
      const lost = await this.#lostBy(changes);
      const names = lost.map((path) => relative(this.#policy.cwd, path));
      return lost.length > 0 ? `it discards ${listed(names)}, of which there is no copy` : undefined;
    } catch (error) {
      return `mu cannot tell which files it discards: ${messageOf(error)}`;
    }
  }

  async #lostBy(changes: FileChange[]): Promise<string[]> {
    const { directory, additionalDirectories, isolated } = this.#policy;
    const roots = [...(isolated ? [] : [directory]), ...additionalDirectories].map((root) => destinationOf(root));
    if (roots.length === 0) return [];
    const written = changes.flatMap(({ kind, paths }) => (kind === 'write' ? paths : []));
    for (const path of written) this.#rememberedBirth(destinationOf(path));
    const files = changes.flatMap((change, index) => {
      // What is moved is not lost, unless a removal follows.
      const isAtRisk =
        change.kind === 'remove' && changes.slice(index).some((next) => next.kind === 'remove' && next.discards);
      const discards = change.discards ?? (isAtRisk ? 'folders' : undefined);
      return roots.flatMap((root) => [...discardedFiles({ ...change, discards }, root)]);
    });
    if (files.length === 0) return [];
    const wasAgentAt = toolTimes(this.#agent);
    const usersFiles = [...new Set(files)].filter((path) => !wasAgentAt(this.#rememberedBirth(path)));
    if (usersFiles.length === 0) return [];
    const held = await this.#heldFiles(wasAgentAt);
    const root = destinationOf(directory);
    return usersFiles.filter((path) => !isInside(root, path) || !(isolated || held.has(relative(root, path))));
  }

  #rememberedBirth(path: string): number {
    const birth = this.#births.get(path) ?? unlessMissing(() => lstatSync(path))?.birthtimeMs;
    if (birth !== undefined) this.#births.set(path, birth);
    return birth ?? 0;
  }

  /** The files of the agent's snapshot. A chat's primary has none, so for it they are those that git has whole. */
  async #heldFiles(wasAgentAt: (time: number) => boolean): Promise<Set<string>> {
    const { workspace, directory, isolated } = this.#policy;
    const { from } = this.#agent;
    if (!workspace || isolated) return new Set();
    const names = (output: string): string[] => splitRecords(output).map(toText);
    if (from) return new Set(names(await git(openStore(workspace), ['ls-tree', '-r', '-z', '--name-only', from])));
    const user = userGit(directory, workspace.env);
    const held = new Set(names(await git(user, ['ls-files', '-z'])));
    // Unstaged edits are in no copy, but the agent may discard its own.
    for (const path of names(await git(user, ['ls-files', '-z', '--modified']))) {
      if (!wasAgentAt(unlessMissing(() => lstatSync(join(directory, path)))?.mtimeMs ?? 0)) held.delete(path);
    }
    return held;
  }
}
