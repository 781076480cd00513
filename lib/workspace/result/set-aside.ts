// A check must see what the user would have after applying, so what no patch delivers is moved out of its way.
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import checks from '../../../config/checks.json' with { type: 'json' };
import {
  foldersOf,
  type GitPath,
  isWithin,
  onDisk,
  outermost,
  parentsOf,
  statOf,
  toGitPath,
  toText,
} from '../paths.ts';
import { refreshCopy } from '../pool/copies.ts';
import { erase } from '../pool/erase.ts';
import { generationOf } from '../pool/generations.ts';
import { uncoverFolders } from '../pool/layer.ts';
import { readFilling, type Slot, slotOf, type Worktree } from '../pool/slots.ts';
import { trackedPaths } from '../pool/time-stamps.ts';
import type { Workspace } from '../repository.ts';
import { type Extra, isTouched, listExtras, madeBySetup, markHandOver, touchedInside } from './outside-patch.ts';
import { matchesName } from './status.ts';

export class SetAside {
  /** What the agent wrote and the check does not see. */
  readonly hidden: string[] = [];
  /** Whether the setup command must run again, since some of its output may have gone aside too. */
  disturbsSetup = false;
  readonly #ws: Workspace;
  readonly #worktree: Worktree;
  readonly #slot: Slot;
  readonly #folder: string;
  readonly #moved: GitPath[] = [];
  /** Dependency folders that stay as the agent left them. */
  readonly #installed = new Set<GitPath>();

  constructor(ws: Workspace, worktree: Worktree) {
    this.#ws = ws;
    this.#worktree = worktree;
    this.#slot = slotOf(worktree);
    this.#folder = join(this.#slot.folder, 'aside');
  }

  /** Call it once the work is saved. With `keepsInstalls`, dependency folders are left alone. */
  async moveOut(keepsInstalls: boolean): Promise<void> {
    const [ws, slot] = [this.#ws, this.#slot];
    await erase(this.#folder, ws.env);
    const extras = await listExtras(ws, slot);
    const disturbed = new Set<GitPath>();
    for (const extra of extras) {
      if (keepsInstalls && extra.kind === 'dependencies') this.#installed.add(extra.path);
      else if ((await this.#moveChanged(extra)) && extra.origin) disturbed.add(extra.path);
    }
    for (const folder of this.#uncover(this.#moved)) this.#move(folder);
    const copies = (readFilling(slot)?.copies ?? []).map(toGitPath);
    for (const path of [...copies, ...madeBySetup(slot)]) if (!statOf(slot.files, path)) disturbed.add(path);
    this.disturbsSetup = disturbed.size > 0;
    for (const copy of copies)
      if ([...disturbed].some((path) => isWithin(new Set([copy]), path)))
        await refreshCopy(ws, this.#worktree, toText(copy));
  }

  async #moveChanged({ path, kind, origin, isUsers }: Extra): Promise<boolean> {
    const looksInside = kind !== 'file' && kind !== 'deletion' && (origin !== null || isUsers);
    const changed = looksInside
      ? await touchedInside(this.#ws, this.#slot, path)
      : [path].filter(() => isTouched(this.#slot, path));
    this.hidden.push(
      ...changed
        .filter((one) => !matchesName(checks.caches, one))
        .slice(0, 100)
        .map(toText),
    );
    // Of a copied folder only the packages concerned go, since each has to be copied again.
    const depth = path.split('/').length + (origin === 'copy' ? 1 : 0);
    const entries = new Set(changed.map((one) => one.split('/').slice(0, depth).join('/')));
    // Over a generation the whole folder is the agent's, even if it holds only caches.
    if (isUsers && !origin) entries.add(path);
    for (const entry of entries.has(path) ? [path] : entries) this.#move(entry);
    return entries.size > 0;
  }

  #move(path: GitPath): void {
    mkdirSync(this.#folder, { recursive: true });
    renameSync(onDisk(this.#slot.files, path), join(this.#folder, String(this.#moved.push(path) - 1)));
  }

  /**
   * A folder that was deleted and made again hides the generation below it. Uncovers the tracked ones, and gives the
   * others from which all has `gone`.
   */
  #uncover(gone: GitPath[]): GitPath[] {
    const slot = this.#slot;
    if (!generationOf(slot)) return [];
    const tracked = foldersOf(trackedPaths(slot));
    uncoverFolders(slot, tracked);
    const staying = [...(readFilling(slot)?.copies ?? []).map(toGitPath), ...madeBySetup(slot), ...this.#installed];
    const needed = new Set([...tracked, ...staying, ...foldersOf(staying)]);
    return outermost(gone.flatMap((path) => parentsOf(path).find((folder) => !needed.has(folder)) ?? []));
  }

  /** Removes the ignored files that a check has made. Call it after `restoreTree`. */
  async removeProducts(): Promise<void> {
    const products = (await listExtras(this.#ws, this.#slot)).flatMap(({ path, origin }) =>
      !origin && !this.#installed.has(path) && isTouched(this.#slot, path) ? path : [],
    );
    for (const path of [...products, ...this.#uncover(products)])
      await erase(join(this.#slot.files, toText(path)), this.#ws.env);
  }

  /** Gives the agent its ignored files back. A rename stamps each anew, so they still count as its own. */
  async moveBack(): Promise<void> {
    const slot = this.#slot;
    // What was copied or set up again is not the agent's doing.
    if (this.disturbsSetup) await markHandOver(slot, madeBySetup(slot));
    for (const [index, path] of [...this.#moved.entries()].reverse()) {
      await erase(join(slot.files, toText(path)), this.#ws.env);
      mkdirSync(onDisk(slot.files, parentsOf(path).at(-1) ?? ''), { recursive: true });
      renameSync(join(this.#folder, String(index)), onDisk(slot.files, path));
    }
  }
}
