// A patch leaves ignored files out, and the worktree is used again, so those that the agent wrote are kept beside it.
import { copyFileSync, existsSync, mkdirSync, readlinkSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import limits from '../../../config/limits.json' with { type: 'json' };
import type { AgentRecord } from '../../store/agent.ts';
import { agentPaths } from '../../store/paths.ts';
import { toolCallsOf } from '../../store/transcript.ts';
import { flush, remove, treeOf } from '../../util/files.ts';
import { listed } from '../../util/plain.ts';
import { type GitPath, inspector, isWithin, onDisk, parentsOf, statOf, toGitPath, toText } from '../paths.ts';
import type { Slot } from '../pool/slots.ts';
import type { Workspace } from '../repository.ts';
import { isTouched, listExtras } from './outside-patch.ts';

/** Makes `folder` hold these files of the worktree, and no others. */
async function copyInto(folder: string, slot: Slot, paths: GitPath[]): Promise<void> {
  const draft = `${folder}.draft`;
  remove(draft);
  for (const path of paths) {
    const [source, copy] = [onDisk(slot.files, path), onDisk(draft, path)];
    mkdirSync(onDisk(draft, parentsOf(path).at(-1) ?? ''), { recursive: true });
    if (statOf(slot.files, path)?.isSymbolicLink()) symlinkSync(readlinkSync(source, 'buffer'), copy);
    else copyFileSync(source, copy);
  }
  remove(folder);
  if (paths.length === 0) return;
  renameSync(draft, folder);
  await flush([...treeOf(folder), dirname(folder)]);
}

/** Splits the files into the smallest ones, which fit the limit together, and the rest. */
function bySize(slot: Slot, paths: GitPath[]): [fitting: GitPath[], rest: GitPath[]] {
  const sized = paths.map((path) => ({ path, bytes: Number(statOf(slot.files, path)?.size ?? 0) }));
  const [fitting, rest]: [GitPath[], GitPath[]] = [[], []];
  let total = 0;
  for (const { path, bytes } of sized.sort((a, b) => a.bytes - b.bytes)) {
    total += bytes;
    (total <= limits.outputBytes ? fitting : rest).push(path);
  }
  return [fitting, rest];
}

/**
 * What its edit tools wrote, and the user's own files that it changed, such as `.env`, go to `ignored/`. What its
 * commands wrote may be build output, and goes to `output/`. Gives the sentences that tell of them.
 */
export async function keepIgnoredFiles(ws: Workspace, slot: Slot, agent: AgentRecord): Promise<string[]> {
  const extras = await listExtras(ws, slot);
  const outside = new Set(extras.map(({ path }) => path));
  const look = inspector(slot.files);
  const folders = agentPaths(agent);
  const byTools = (extras.length > 0 ? toolCallsOf(agent) : [])
    .flatMap(({ kind, status, paths }) => (kind === 'edit' && status !== 'failed' ? paths : []))
    .map((path) => relative(agent.worktree?.shownAt ?? slot.files, path));
  // After a resume, the earlier calls may name another worktree, or share their ids with new ones.
  const keptBefore = existsSync(folders.ignored)
    ? treeOf(folders.ignored).map((path) => relative(folders.ignored, path))
    : [];
  const edited = [...byTools, ...keptBefore]
    .map(toGitPath)
    .filter((path) => isWithin(outside, path) && look(path)?.isFile());
  const written = extras.filter(({ kind, path }) => kind === 'file' && isTouched(slot, path));
  const meant = new Set([
    ...edited,
    ...written.flatMap(({ path, isUsers }) => (isUsers || statOf(folders.ignored, path) ? path : [])),
  ]);
  const [output, tooLarge] = bySize(
    slot,
    written.flatMap(({ path }) => (meant.has(path) ? [] : path)),
  );
  await copyInto(folders.ignored, slot, [...meant]);
  await copyInto(folders.output, slot, output);
  const tell = (paths: GitPath[], sentence: (names: string) => string): string[] =>
    paths.length > 0 ? [sentence(listed(paths.map(toText)))] : [];
  return [
    ...tell(
      [...meant],
      (names) => `Git ignores ${names}, so what it wrote there is not in the patch, but in ${folders.ignored}.`,
    ),
    ...tell(output, (names) => `Its commands wrote ${names}, which git ignores; see ${folders.output}.`),
    ...tell(tooLarge, (names) => `Its commands wrote ${names}, which git ignores, and which was too large to keep.`),
  ];
}
