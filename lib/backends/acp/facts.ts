// The facts on which a preset's layers depend, and the values of their placeholders.
import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Behaviour, Fact } from '../preset-schema.ts';
import type { Launch, McpServer } from '../session.ts';
import { projectFolders, readInstructions } from './project-files.ts';
import type { Values } from './template.ts';
import { expandPath, readFilesAt } from './user-files.ts';

type Place = Pick<Launch, 'env' | 'cwd' | 'masked'>;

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
    ...present.filter((path) => readFilesAt(path).some(({ text }) => matches(text))),
  ];
}

export function filesToMask({ masks = [], facts }: Behaviour, place: Place): string[] {
  return masks.flatMap((name) => evidenceFor(facts?.[name], place));
}

export function reasonToStayOpen({ sealed, facts }: Behaviour, place: Place): string | undefined {
  return Object.entries(sealed?.unless ?? {}).find(([name]) => evidenceFor(facts?.[name], place).length > 0)?.[1];
}

function presetFacts({ facts = {} }: Behaviour, launch: Launch): Values {
  return Object.fromEntries(Object.entries(facts).map(([name, fact]) => [name, evidenceFor(fact, launch).length > 0]));
}

export function holds(when: string[] = [], values: Values): boolean {
  const isTrue = (fact: string): unknown => (fact.startsWith('!') ? !values[fact.slice(1)] : values[fact]);
  return when.every((condition) => condition.split('|').some(isTrue));
}

type Task = Pick<Launch, 'role' | 'permissions' | 'thinking'>;

function taskFacts({ role, permissions, thinking }: Task): Values {
  const tools = role.tools.filter((tool) => !(role.readOnly && tool === 'edit'));
  const named = [...tools.map((tool) => `tool:${tool}`), `permissions:${permissions}`, `thinking:${thinking}`];
  return Object.fromEntries(named.map((fact) => [fact, true]));
}

/** Which of the layers with arguments or variables a task brings in. One process can serve tasks that agree in this. */
export function processKind({ layers = [] }: Behaviour, task: Task): boolean[] {
  const facts = taskFacts(task);
  return layers.filter(({ args, env }) => args || env).map(({ when }) => holds(when, facts));
}

export function launchValues(behaviour: Behaviour, launch: Launch): Values {
  const { cwd, seenCwd = cwd, scratch, role, trusted, confined, sessions } = launch;
  const [top = cwd] = projectFolders(cwd);
  const root = join(seenCwd, relative(cwd, top));
  const instructions = trusted
    ? ''
    : readInstructions(cwd, behaviour.instructionFiles ?? []).replaceAll(top, () => root);
  const facts = presetFacts(behaviour, launch);
  return {
    ...taskFacts(launch),
    ...facts,
    hosted: facts.hosted || launch.model?.startsWith(behaviour.hostedPrefix ?? ''),
    thinking: launch.thinking,
    trusted,
    confined,
    linux: process.platform === 'linux',
    sealed: sessions !== undefined,
    sessions,
    cwd: seenCwd,
    scratch,
    root,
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
