// A check must see what the user would have after applying, so what no patch delivers is moved out of its way.
import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import checks from '../../../config/checks.json' with { type: 'json' };
import { type GitPath, isWithin, onDisk, parentsOf, statOf, toGitPath, toText } from '../paths.ts';
import { refreshCopy } from '../pool/copies.ts';
import { erase } from '../pool/erase.ts';
import { readFilling, type Slot } from '../pool/slots.ts';
import type { Workspace } from '../repository.ts';
import { type Extra, isTouched, listExtras, madeBySetup, markHandOver, touchedInside } from './outside-patch.ts';
import { matchesName } from './status.ts';

export class SetAside {
  /** What the agent wrote and the check does not see. */
  readonly hidden: string[] = [];
  /** Whether the setup command must run again, since some of its output may have gone aside too. */
  disturbsSetup = false;
  readonly #ws: Workspace;
  readonly #slot: Slot;
  readonly #folder: string;
  readonly #moved: GitPath[] = [];
  /** Dependency folders that stay as the agent left them. */
  readonly #installed = new Set<GitPath>();

  constructor(ws: Workspace, slot: Slot) {
    this.#ws = ws;
    this.#slot = slot;
    this.#folder = join(slot.folder, 'aside');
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
    const copies = (readFilling(slot)?.copies ?? []).map(toGitPath);
    for (const path of [...copies, ...madeBySetup(slot)]) if (!statOf(slot.files, path)) disturbed.add(path);
    this.disturbsSetup = disturbed.size > 0;
    for (const copy of copies)
      if ([...disturbed].some((path) => isWithin(new Set([copy]), path))) await refreshCopy(ws, slot, toText(copy));
  }

  async #moveChanged({ path, kind, origin }: Extra): Promise<boolean> {
    const looksInside = kind !== 'file' && origin !== null;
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
    for (const entry of entries.has(path) ? [path] : entries) {
      mkdirSync(this.#folder, { recursive: true });
      renameSync(onDisk(this.#slot.files, entry), join(this.#folder, String(this.#moved.push(entry) - 1)));
    }
    return entries.size > 0;
  }

  /** Removes the ignored files that a check has made. Call it after `restoreTree`. */
  async removeProducts(): Promise<void> {
    for (const { path, origin } of await listExtras(this.#ws, this.#slot))
      if (!origin && !this.#installed.has(path) && isTouched(this.#slot, path))
        await erase(join(this.#slot.files, toText(path)), this.#ws.env);
  }

  /** Gives the agent its ignored files back. A rename stamps each anew, so they still count as its own. */
  async moveBack(): Promise<void> {
    const slot = this.#slot;
    // What was copied or set up again is not the agent's doing.
    if (this.disturbsSetup) await markHandOver(slot, madeBySetup(slot));
    for (const [index, path] of this.#moved.entries()) {
      await erase(join(slot.files, toText(path)), this.#ws.env);
      mkdirSync(onDisk(slot.files, parentsOf(path).at(-1) ?? ''), { recursive: true });
      renameSync(join(this.#folder, String(index)), onDisk(slot.files, path));
    }
  }
}
