// What a preset's layers can ask about, and fill in.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import type { Environment } from '../../util/environment.ts';
import { listFolder } from '../../util/files.ts';
import type { Behaviour, Fact } from '../preset.ts';
import type { Launch, McpServer } from '../session.ts';
import { projectFolders, readInstructions } from './project-files.ts';
import type { Values } from './template.ts';

/** Expands a shell's variables, with or without a default, which may hold one more. */
export function userPath(path: string, env: Environment): string {
  return path
    .replace(/\$(\w+)/g, (_, name: string) => env[name] ?? (name === 'HOME' ? homedir() : ''))
    .replace(/\$\{(\w+):-([^}]*)\}/g, (_, name: string, fallback: string) => env[name] || fallback);
}

/** Of a file, or of the files in a folder. */
function textsAt(path: string): string[] {
  const files = statSync(path).isDirectory() ? listFolder(path).map((name) => join(path, name)) : [path];
  return files.filter((file) => existsSync(file) && statSync(file).isFile()).map((file) => readFileSync(file, 'utf8'));
}

type Place = Pick<Launch, 'env' | 'cwd' | 'masked'>;

/** `./` stands for each folder from the repository's root down. */
export function expandPath(path: string, { env, cwd }: Place): string[] {
  return path.startsWith('./') ? projectFolders(cwd).map((folder) => join(folder, path)) : [userPath(path, env)];
}

/** The files and variables by which a fact holds. */
function evidenceFor(fact: Fact | undefined, place: Place): string[] {
  const { env, masked } = place;
  const { pattern, files = [], variables = [] } = fact ?? {};
  const present = files
    .flatMap((path) => expandPath(path, place))
    .filter((path) => existsSync(path) && !masked?.includes(path));
  if (!pattern) return present;
  const matches = (text: string): boolean => new RegExp(pattern, 'm').test(text);
  return [
    ...variables.filter((name) => env[name] && matches(`${name}=${env[name]}`)),
    ...present.filter((path) => textsAt(path).some(matches)),
  ];
}

export function filesToMask({ masks = [], facts }: Behaviour, place: Place): string[] {
  return masks.flatMap((name) => evidenceFor(facts?.[name], place));
}

function presetFacts({ facts = {} }: Behaviour, launch: Launch): Values {
  return Object.fromEntries(Object.entries(facts).map(([name, fact]) => [name, evidenceFor(fact, launch).length > 0]));
}

export function holds(when: string[] = [], values: Values): boolean {
  return when.every((fact) => (fact.startsWith('!') ? !values[fact.slice(1)] : values[fact]));
}

type Task = Pick<Launch, 'role' | 'permissions' | 'thinking'>;

function taskFacts({ role, permissions, thinking }: Task): Values {
  const tools = role.tools.filter((tool) => !(role.readOnly && tool === 'edit'));
  const named = [...tools.map((tool) => `tool:${tool}`), `permissions:${permissions}`, `thinking:${thinking}`];
  return Object.fromEntries(named.map((fact) => [fact, true]));
}

/** Equal for tasks that one process can serve: which of the layers with arguments or variables they bring in. */
export function processKind({ layers = [] }: Behaviour, task: Task): boolean[] {
  const facts = taskFacts(task);
  return layers.filter(({ args, env }) => args || env).map(({ when }) => holds(when, facts));
}

export function launchValues(behaviour: Behaviour, launch: Launch): Values {
  const { cwd, scratch, role, trusted, confined } = launch;
  const instructions = trusted ? '' : readInstructions(cwd, behaviour.instructionFiles ?? []);
  const facts = presetFacts(behaviour, launch);
  return {
    ...taskFacts(launch),
    ...facts,
    hosted: facts.hosted || launch.model?.startsWith(behaviour.hostedPrefix ?? ''),
    thinking: launch.thinking,
    trusted,
    confined,
    linux: process.platform === 'linux',
    cwd,
    scratch,
    root: projectFolders(cwd)[0],
    role: role.prompt,
    instructions,
    prompt: [role.prompt, instructions].filter(Boolean).join('\n\n'),
    masked: launch.masked?.map((path) => relative(cwd, path)).join(', '),
    directories: launch.additionalDirectories.join(','),
  };
}

export function serverValues(server: McpServer): Values {
  const [command, ...args] = server.stdio ?? [];
  return { server: { ...server, command, args }, http: 'url' in server };
}
