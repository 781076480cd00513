import { execFileSync } from 'node:child_process';
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { savePatch } from '../../lib/workspace/patch/patch.ts';
import { collectTree } from '../../lib/workspace/pool/collect.ts';
import { fillWorktree } from '../../lib/workspace/pool/fill.ts';
import { claimWorktree, releaseWorktree } from '../../lib/workspace/pool/pool.ts';
import { findRepository, type Workspace } from '../../lib/workspace/repository.ts';
import { takeSnapshot } from '../../lib/workspace/snapshot/snapshot.ts';

export const lines = (edits: Record<number, string> = {}): string =>
  Array.from({ length: 20 }, (_, n) => `${edits[n + 1] ?? n + 1}\n`).join('');

export function write(root: string, files: Record<string, string | Buffer>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export const read = (root: string, path: string): string => readFileSync(join(root, path), 'utf8');

/** Every file's kind and bytes, and every empty folder, without `.git`. */
export function contents(root: string, folder = ''): Record<string, string> {
  const at = (path: string) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  const names = readdirSync(at(folder), 'latin1').filter((name) => name !== '.git');
  const entries = names.flatMap((name) => {
    const path = folder + name;
    const stats = lstatSync(at(path));
    if (stats.isDirectory()) return Object.entries(contents(root, `${path}/`));
    if (stats.isSymbolicLink()) return [[path, `link ${readlinkSync(at(path))}`]];
    return [[path, `${stats.mode & 0o100 ? 'program' : 'file'} ${readFileSync(at(path), 'latin1')}`]];
  });
  return Object.fromEntries(folder && names.length === 0 ? [[folder, 'folder']] : entries);
}

/** A repository with one commit of `files`, with a HOME and a MU_HOME of its own. */
export async function project(
  files: Record<string, string | Buffer> | null = { 'a.txt': lines() },
  homeName = 'mu',
  parent = tmpdir(),
) {
  const top = realpathSync(mkdtempSync(join(parent, 'mu-workspace-')));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  const root = join(top, 'project');
  mkdirSync(root);
  const env = { PATH: process.env.PATH ?? '', HOME: top, GIT_CONFIG_NOSYSTEM: '1' };
  const identity = {
    GIT_AUTHOR_NAME: 'test',
    GIT_AUTHOR_EMAIL: 'test@example.com',
    GIT_COMMITTER_NAME: 'test',
    GIT_COMMITTER_EMAIL: 'test@example.com',
  };
  const sh = (script: string, cwd = root): string =>
    execFileSync('sh', ['-ec', script], { cwd, env: { ...env, ...identity }, encoding: 'utf8', stdio: 'pipe' });
  write(root, files ?? {});
  sh(`git init -q --template= -b main ${files ? '&& git add -A && git commit -qm first' : ''}`);
  const open = async (cwd = root, extra = {}): Promise<Workspace> => {
    const repository = await findRepository(cwd, { ...env, ...extra });
    if (!repository) throw new Error(`${cwd} is not in a repository`);
    return { repository, home: join(top, homeName), env: { ...env, ...extra } };
  };
  const ws = await open();
  let agents = 0;

  /** An agent in a filled worktree, played by shell commands. */
  async function start(workspace = ws, options: { base?: string; tree?: string } = {}) {
    const dir = join(workspace.home, 'patches', String(++agents));
    const snapshot = await takeSnapshot(workspace, options);
    const worktree = await claimWorktree(workspace, dir);
    await fillWorktree(workspace, worktree, snapshot, options);
    const save = async () => {
      const to = await collectTree(workspace, worktree);
      const changed = await savePatch(workspace, dir, { snapshot, from: snapshot.tree, to });
      return { to, changed, paths: changed.map((file) => file.path) };
    };
    const release = () => releaseWorktree(workspace, worktree);
    return {
      dir,
      snapshot,
      worktree,
      path: worktree.path,
      save,
      release,
      sh: (script: string) => sh(script, worktree.path),
    };
  }

  async function delegate(script: string, workspace = ws, options: { base?: string; tree?: string } = {}) {
    const agent = await start(workspace, options);
    const output = agent.sh(script);
    const saved = await agent.save();
    await agent.release();
    return { ...agent, ...saved, output };
  }

  return { top, root, env, ws, sh, open, start, delegate };
}
