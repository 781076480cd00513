// What stored records say of a checkout. A field that is added here needs a default, for the records that lack it.
import * as z from 'zod/mini';
import { text, textOrNull, texts } from '../util/stored-fields.ts';

export const repositorySchema = z.object({
  root: text,
  gitDir: text,
  commonDir: text,
  /** Where the caller stands, relative to `root`; empty at the root. */
  subdirectory: text,
  /** What git is in the middle of, such as `rebase`. */
  operation: textOrNull,
  /** Set once it has moved: its store and worktrees still go by this path. */
  firstRoot: z.optional(text),
});
export type Repository = z.infer<typeof repositorySchema>;

export const snapshotSchema = z.object({
  /** The files byte for byte, submodules flattened. It is an object of mu's store, not of the user's repository. */
  tree: text,
  head: textOrNull,
  branch: textOrNull,
  /** Folders that are repositories of their own. */
  submodules: texts,
});
export type Snapshot = z.infer<typeof snapshotSchema>;

export const worktreeSchema = z.object({
  /** The files, with the agent's own `.git`. */
  path: text,
  /** The checkout's path, if the agent sees the files there. */
  shownAt: z.optional(text),
  /** Tells this claim from a later one on the same path. */
  claimId: text,
});
export type Worktree = z.infer<typeof worktreeSchema>;
