// The scripts that a check runs: files that it names, and entries of a package.json, a Makefile or pytest's settings.
import { basename, join } from 'node:path';
import checks from '../../../config/checks.json' with { type: 'json' };
import { git } from '../git.ts';
import { type GitPath, toGitPath } from '../paths.ts';
import type { Workspace } from '../repository.ts';
import { openStore } from '../store.ts';

/** Texts have one character per byte. `after` is null for a file that the patch deletes. */
export interface FileEdit {
  path: GitPath;
  before: string;
  after: string | null;
}

export interface CheckScripts {
  /** The words of the check, and of the package scripts that it reaches. */
  words: Set<string>;
  files: Set<GitPath>;
  concerns(path: GitPath): boolean;
}

const scriptName = new RegExp(checks.scriptName);
const testFile = new RegExp(checks.testFile);
const makefile = /^(GNUmakefile|[Mm]akefile|[Jj]ustfile)$/;
/** A word that is run, by itself or by an interpreter, as opposed to one that is only read. */
const runFile =
  /(?:^|[\n;&|(]|\b(?:(?:ba|z)?sh|node|tsx|bun|python[\d.]*|ruby|perl|source)(?: +-\S+)* |\. )\s*(?:\w+=\S* +)*["']?([\w./-]*[./][\w./-]+)/g;

const wordsOf = (command: string): string[] => command.match(/[\w:./-]+/g) ?? [];

function parsePackage(text: string | null): { scripts?: Record<string, string> } & Record<string, unknown> {
  try {
    return JSON.parse(text ?? '') ?? {};
  } catch {
    return {};
  }
}

/** The entries that a command with these words runs, with their hooks and the entries that they run in turn. */
function reachedEntries(scripts: Record<string, string>, words: Iterable<string>): string[] {
  const reached = new Set(words);
  if (!['npm', 'pnpm', 'yarn', 'bun', 'turbo', 'lerna', '--run'].some((runner) => reached.has(runner))) return [];
  if (reached.has('t')) reached.add('test');
  for (const name of reached)
    if (Object.hasOwn(scripts, name))
      for (const word of [`pre${name}`, `post${name}`, ...wordsOf(String(scripts[name]))]) reached.add(word);
  return Object.keys(scripts).filter((name) => reached.has(name));
}

export async function scriptFilesOf(ws: Workspace, tree: string, check: string): Promise<CheckScripts> {
  const command = toGitPath(check.replaceAll(`${ws.repository.root}/`, './'));
  const folder = join(toGitPath(ws.repository.subdirectory), /^\s*cd +([\w./-]+)/.exec(command)?.[1] ?? '');
  const manifest = /\b(npm|pnpm|yarn|bun)\b/.test(command)
    ? await git(openStore(ws), ['cat-file', '--batch='], { input: `${tree}:${join(folder, 'package.json')}\n` })
    : '';
  const { scripts = {} } = parsePackage(manifest);
  const commands = [command, ...reachedEntries(scripts, wordsOf(command)).map((name) => String(scripts[name]))];
  // A program that the check merely starts, such as `node app.js`, is what the task is about.
  const named = commands.flatMap((one) => [...one.matchAll(runFile)].map(([, file = '']) => join(folder, file)));
  const files = new Set(named.filter((file) => scriptName.test(file)));
  const concerns = (path: GitPath): boolean =>
    files.has(path) || makefile.test(basename(path)) || /(^|\/)(package\.json|pyproject\.toml)$/.test(path);
  return { words: new Set(commands.flatMap(wordsOf)), files, concerns };
}

function restorePackage({ before, after }: FileEdit, words: Set<string>): string | undefined {
  const [old, now] = [parsePackage(before), parsePackage(after)];
  const { scripts = {} } = old;
  const isKept = (name: string): boolean => `${now.scripts?.[name]} &&`.startsWith(`${scripts[name]} &&`);
  const entries = reachedEntries(scripts, words).filter((name) => !isKept(name));
  const differs = (key: string): boolean => JSON.stringify(old[key]) !== JSON.stringify(now[key]);
  const settings = ['jest', 'mocha', 'ava'].filter((key) => words.has(key) && differs(key));
  if (after === null || entries.length + settings.length === 0) return undefined;
  const restored = { ...now.scripts, ...Object.fromEntries(entries.map((name) => [name, scripts[name]])) };
  const manifest = { ...now, ...Object.fromEntries(settings.map((key) => [key, old[key]])), scripts: restored };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

/** Puts the first match of `block` back as it was, where `isWeaker` says so. */
function restoreBlock(before: string, after: string, block: RegExp, isWeaker: (old: string, now: string) => boolean) {
  const [old, now] = [before, after].map((text) => block.exec(text)?.[0] ?? '') as [string, string];
  if (!isWeaker(old, now)) return after;
  return now ? after.replace(block, () => old) : `${after}\n${old}`;
}

/** A rule that only gains words, such as a new source file, still does all that it did. */
function weakensRule(old: string, now: string): boolean {
  const words = new Set(now.split(/\s+/));
  const excuses = (text: string): number => text.split(/\|\||\bexit 0|\btrue\b|#|^\t@?-/m).length;
  return old !== '' && (old.split(/\s+/).some((word) => !words.has(word)) || excuses(now) > excuses(old));
}

/** The file with the check's own script put back, if the patch changed that. */
export function restoreScripts(edit: FileEdit, { words, files }: CheckScripts): string | undefined {
  const { path, before, after } = edit;
  const name = basename(path);
  // A test file is judged by what became of its tests, unless it is a shell script.
  if (files.has(path)) return !testFile.test(path) || /(\.(ba|z)?sh|^[^.]*)$/.test(name) ? before : undefined;
  if (name === 'package.json') return restorePackage(edit, words);
  let text = after ?? '';
  if (makefile.test(name) && (words.has('make') || words.has('just')))
    for (const target of [...words].filter((word) => /^[\w-]+$/.test(word)))
      text = restoreBlock(before, text, new RegExp(`^${target} *:(?!=).*\\n?(?:[ \\t].*\\n?)*`, 'm'), weakensRule);
  if (name === 'pyproject.toml' && after !== null) {
    const narrowings = (block: string): number => block.split(new RegExp(checks.narrowing, 'i')).length;
    const section = /^\[tool\.pytest\b.*\n(?:(?!\[).*\n)*/m;
    text = restoreBlock(before, text, section, (old, now) => narrowings(now) > narrowings(old));
  }
  return text === (after ?? '') ? undefined : text;
}
