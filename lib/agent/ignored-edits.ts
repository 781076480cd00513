// A patch leaves ignored files out, and the worktree is used again. What an agent meant to write there is kept aside.
import { copyFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { makeFolders } from '../store/paths.ts';
import type { TranscriptEvent } from '../store/transcript.ts';
import { isInside } from '../util/files.ts';
import { listed } from '../util/plain.ts';
import { editedOutsidePatch } from '../workspace/pool/collect.ts';
import type { Worktree } from '../workspace/pool/slots.ts';
import type { Workspace } from '../workspace/repository.ts';

const mostPaths = 1000;

export class IgnoredEdits {
  readonly #edited = new Set<string>();

  observe(event: TranscriptEvent): void {
    if (event.type !== 'tool' || event.kind !== 'edit' || event.status === 'failed') return;
    for (const path of event.paths) if (this.#edited.size < mostPaths) this.#edited.add(path);
  }

  /** Call it once the patch is saved. Gives a notice if there were any. */
  async keep(workspace: Workspace, worktree: Worktree, tree: string, folder: string): Promise<string | undefined> {
    const inside = [...this.#edited].filter((path) => isInside(worktree.path, path));
    const written = inside.map((path) => relative(worktree.path, path));
    const paths = await editedOutsidePatch(workspace, worktree, tree, written);
    for (const path of paths) {
      makeFolders(dirname(join(folder, path)));
      copyFileSync(join(worktree.path, path), join(folder, path));
    }
    return paths.length > 0
      ? `Git ignores ${listed(paths)}, so what it wrote there is not in the patch, but in ${folder}.`
      : undefined;
  }
}
