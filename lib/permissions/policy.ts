import { isAbsolute, join, relative } from 'node:path';
import type { Tool } from '../config/roles/role.ts';
import { messageOf } from '../util/errors.ts';
import { isInside, readText } from '../util/files.ts';
import { type Effect, type FileChange, isKnown, UNKNOWN } from './effects.ts';
import { destinationOf, withMatches } from './paths.ts';
import type { PermissionMode, PermissionRequest } from './request.ts';
import { type Step, stepsOf } from './shell.ts';
import { matchesWildcard } from './wildcard.ts';

export interface Policy {
  mode: PermissionMode;
  tools: Tool[];
  readOnly: boolean;
  /** The agent's worktree root, or the directory that it works in place in. */
  directory: string;
  cwd: string;
  additionalDirectories: string[];
  /** `--allow` patterns. */
  allow: string[];
  check: string | null;
  /** For a read-only role: whether what a build writes is thrown away or blocked. If not, it may only inspect. */
  disposable: boolean;
  /** Whether `directory` is a repository of the agent's own, so that it may stage and commit there. */
  isolated: boolean;
  /** The user's checkout, where `directory` is a copy of it. */
  original?: string;
}

/** `changes`: what `auto` allows for no other reason than that it stays inside the agent's directories. */
export type Verdict = { verdict: 'allow'; changes?: FileChange[] } | { verdict: 'ask' | 'deny'; why: string };

const allow: Verdict = { verdict: 'allow' };
const ask = (why: string): Verdict => ({ verdict: 'ask', why });
const deny = (why: string): Verdict => ({ verdict: 'deny', why });

const neededTools: Partial<Record<PermissionRequest['kind'], Tool>> = {
  read: 'read',
  search: 'search',
  edit: 'edit',
  execute: 'shell',
  fetch: 'web',
  browse: 'browser',
};

const isStream = (path: string): boolean => /^\/dev\/(null|stdout|stderr|fd\/[12])$/.test(path);
const shown = (text: string): string => text.replaceAll(UNKNOWN, '…').replace(/\s+/g, ' ').slice(0, 200);

/** Why the agent may not change `path` unasked, if it may not. */
function objectionToPath(path: string, kind: Effect['kind'], policy: Policy): string | undefined {
  const folders = kind === 'git' ? [policy.directory] : [policy.directory, ...policy.additionalDirectories];
  const destination = destinationOf(path);
  const root = folders.map((folder) => destinationOf(folder)).find((folder) => isInside(folder, destination));
  if (!root) return `reaches ${destination}, outside the agent's directory`;
  if (kind === 'remove' && destination === root) return "removes the agent's whole directory";
  // Hooks and settings in .git run commands later.
  return /(^|\/)\.git(\/|$)/i.test(relative(root, destination)) ? `reaches ${destination}, inside .git` : undefined;
}

function objectionTo(step: Effect, policy: Policy): string | undefined {
  if (step.kind === 'unknown') return step.why;
  if (step.kind === 'git' && !policy.isolated) return "changes the user's own repository";
  if (!step.paths.every(isKnown)) return 'names a path that is known only when it runs';
  const paths = step.kind === 'build' ? step.paths : step.paths.flatMap(withMatches);
  const objections = paths.map((path) => objectionToPath(path, step.kind, policy));
  return objections.find(Boolean);
}

function stepsFor(command: string, cwd: string): Step[] {
  const steps = stepsOf(command, cwd).map((step) =>
    step.kind === 'unknown' ? step : { ...step, paths: step.paths.filter((path) => !isStream(path)) },
  );
  return steps.filter((step) => step.kind === 'unknown' || step.paths.length > 0);
}

function isAllowed(commands: string[], { allow }: Policy): boolean {
  // A command is matched without its quotes, which a pattern may still have.
  const patterns = allow.flatMap((pattern) => [pattern.trim(), pattern.trim().replace(/["']/g, '')]);
  return commands.some((command) => patterns.some((pattern) => matchesWildcard(pattern, command)));
}

function decideCommand({ command, cwd = '.' }: PermissionRequest, policy: Policy): Verdict {
  if (!command?.trim()) throw new Error('the backend did not say what the command is');
  const folder = isAbsolute(cwd) ? cwd : `${policy.cwd}/${cwd}`;
  const steps = stepsFor(command, folder);
  const about = (step: Step, why: string): string => `\`${shown(step.commands[0] ?? command)}\` ${shown(why)}`;
  if (policy.readOnly) {
    const edit = steps.find(({ kind }) => !policy.disposable || (kind !== 'build' && kind !== 'unknown'));
    const limit = policy.disposable ? 'changes files' : 'does more than inspect';
    if (edit) return deny(about(edit, `${limit}, and this role is read-only`));
  }
  if (policy.mode !== 'auto') return byMode(policy);
  if (command.trim() === policy.check?.trim()) return allow;
  const fingerprint = (step: Step): string => [step.commands[0], ...('paths' in step ? step.paths : [])].join('\n');
  const checkSteps = stepsFor(policy.check ?? '', folder)
    .map(fingerprint)
    .filter(isKnown);
  const unlisted = steps.filter((step) => !checkSteps.includes(fingerprint(step)) && !isAllowed(step.commands, policy));
  for (const step of unlisted) {
    const why = objectionTo(step, policy);
    if (why) return ask(about(step, why));
  }
  const changes = unlisted.flatMap((step) => (step.kind === 'write' || step.kind === 'remove' ? step : []));
  return { verdict: 'allow', changes: changes.map((step) => ({ ...step, paths: step.paths.flatMap(withMatches) })) };
}

function byMode({ mode }: Policy, why = 'the permission mode is ask'): Verdict {
  return mode === 'yolo' ? allow : ask(why);
}

function decideEdit({ paths, removes = [], diffs = [] }: PermissionRequest, policy: Policy): Verdict {
  if (!paths.length) return ask('the backend did not say which files the edit changes');
  const absolute = paths.map((path) => (isAbsolute(path) ? path : `${policy.cwd}/${path}`));
  const why = absolute.map((path) => objectionToPath(path, 'write', policy)).find(Boolean);
  if (why) return ask(`the edit ${why}`);
  // Codex shows a deletion as an edit of the whole text to nothing.
  const emptied = diffs.filter(({ path, before, after }) => !after && (before === null || before === readText(path)));
  const changes: FileChange[] = [
    { kind: 'write', paths: absolute },
    { kind: 'remove', paths: [...removes, ...emptied.map(({ path }) => path)], discards: 'folders' },
  ];
  return { verdict: 'allow', changes };
}

/** Browsing an app on this machine is like running its tests. Browsing another site is like fetching it. */
function decideBrowsing({ host }: PermissionRequest, policy: Policy): Verdict {
  if (!host || /^(([\w-]+\.)*localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/.test(host)) return allow;
  return isAllowed([`fetch ${host}`], policy) ? allow : ask('it uses the network');
}

/** People paste absolute paths into tasks. No answer would let an edit of the user's checkout through, so the agent is told the path of its copy. */
function misplacedEdit(
  { paths }: PermissionRequest,
  { original, directory, additionalDirectories }: Policy,
): string | undefined {
  const isOwn = (path: string): boolean =>
    [directory, ...additionalDirectories].some((folder) => isInside(folder, path));
  const path = original && paths.find((one) => isAbsolute(one) && isInside(original, one) && !isOwn(one));
  return path && `${path} is the user's own file; edit your copy, ${join(directory, relative(original, path))}`;
}

export function decide(request: PermissionRequest, policy: Policy): Verdict {
  const { kind, mcp, title } = request;
  if (kind === 'edit' && policy.readOnly) return deny('this role is read-only');
  const misplaced = kind === 'edit' && misplacedEdit(request, policy);
  if (misplaced) return deny(misplaced);
  const tool = neededTools[kind];
  if (tool && !policy.tools.includes(tool)) return deny(`this role does not have the ${tool} tool`);
  if (kind === 'read' || kind === 'search') return allow;
  try {
    if (kind === 'execute') return decideCommand(request, policy);
    if (policy.mode !== 'auto') return byMode(policy);
    if (kind === 'edit') return decideEdit(request, policy);
    if (kind === 'browse') return decideBrowsing(request, policy);
  } catch (error) {
    const why = `it cannot be understood: ${shown(messageOf(error))}`;
    return policy.readOnly && !policy.disposable ? deny(why) : byMode(policy, why);
  }
  if (isAllowed([mcp ? `mcp ${mcp.server} ${mcp.tool}` : `${kind} ${hostOf(title) ?? title}`], policy)) return allow;
  return ask(kind === 'fetch' ? 'it uses the network' : 'mu cannot tell what this tool does');
}

/** The site that a request names, if it names only one. */
function hostOf(title: string): string | undefined {
  const [address, ...others] = title.match(/https?:\/\/[^\s"'`]+/g) ?? [];
  return address && !others.length && URL.canParse(address) ? new URL(address).host : undefined;
}

/** What `--always` remembers: this very command, these files, this site or this MCP tool. */
export function alwaysKey({ kind, title, paths, command, host, mcp }: PermissionRequest): string {
  if (mcp) return JSON.stringify(['mcp', mcp.server, mcp.tool]);
  if (host || kind === 'fetch') return JSON.stringify(['fetch', host ?? hostOf(title) ?? title]);
  if (kind === 'edit' && paths.length) return JSON.stringify([kind, ...paths.toSorted()]);
  return JSON.stringify(command ? [kind, command.trim()] : [kind, title, ...paths]);
}
