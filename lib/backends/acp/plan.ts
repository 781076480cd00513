// Turns a preset's layers and a launch into arguments, environment, files and session parameters.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import stripJsonComments from 'strip-json-comments';
import type { Environment } from '../../os/environment.ts';
import { listFolder, readText } from '../../os/files.ts';
import type { Behaviour, HomeOverlay, Layer } from '../preset.ts';
import type { Launch, McpServer } from '../session.ts';
import { projectFolders, readInstructions } from './project-files.ts';
import { fill, isRecord, merge, type Values } from './template.ts';

export interface Plan extends Required<Pick<Layer, 'args' | 'session' | 'options'>> {
  env: Environment;
  /** Whether the user has set up the provider that the backend would otherwise fall back to. */
  mayUseHosted: boolean;
}

const parseSettings = (text = ''): unknown =>
  JSON.parse(stripJsonComments(text, { trailingCommas: true }).trim() || '{}');

/** Expands `$NAME` and `${NAME:-default}`, in which the default may hold the former. */
function userPath(path: string, env: Environment): string {
  return path
    .replace(/\$(\w+)/g, (_, name: string) => env[name] ?? (name === 'HOME' ? homedir() : ''))
    .replace(/\$\{(\w+):-([^}]*)\}/g, (_, name: string, fallback: string) => env[name] || fallback);
}

function hasChosenHosted({ hosted }: Behaviour, { env, model }: Launch): boolean {
  if (!hosted || model?.startsWith(hosted.prefix)) return true;
  const variables = hosted.variables.filter((name) => env[name]).map((name) => `${name}=${env[name]}`);
  const files = hosted.files.map((path) => readText(userPath(path, env)) ?? '');
  return [...variables, ...files].some((text) => new RegExp(hosted.pattern).test(text));
}

function factsOf({ role, trusted, confined, permissions, thinking }: Launch): Values {
  const tools = role.tools.filter((tool) => !(role.readOnly && tool === 'edit'));
  const named = [...tools.map((tool) => `tool:${tool}`), `permissions:${permissions}`, `thinking:${thinking}`];
  return { trusted, confined, ...Object.fromEntries(named.map((fact) => [fact, true])) };
}

function serverValues(server: McpServer): Values {
  const [command, ...args] = server.stdio ?? [];
  return { server: { ...server, command, args }, http: 'url' in server };
}

function holds(when: string[] = [], values: Values): boolean {
  return when.every((fact) => (fact.startsWith('!') ? !values[fact.slice(1)] : values[fact]));
}

function combine(layers: Layer[], values: Values, servers: McpServer[]): Layer {
  const filled = layers.flatMap((layer) =>
    (layer.eachServer ? servers.map((server) => ({ ...values, ...serverValues(server) })) : [values])
      .filter((each) => holds(layer.when, each))
      .map((each) => fill(layer, each)),
  );
  return filled.reduce(merge, {});
}

/** Returns the path of the user's file for each path in the stand-in. */
function linkHome({ from, to, without, links = {} }: HomeOverlay, { env, scratch }: Launch): Map<string, string> {
  const source = userPath(from, env);
  const originals = new Map(listFolder(source).map((name) => [join(to, name), join(source, name)]));
  for (const [name, candidates] of Object.entries(links)) {
    const original = candidates.map((path) => userPath(path, env)).find((path) => existsSync(path));
    if (original) originals.set(name, original);
  }
  mkdirSync(join(scratch, to), { recursive: true });
  for (const [name, original] of originals) {
    const isWanted = !without.some((left) => join(to, left) === name) && existsSync(original);
    if (isWanted && !existsSync(join(scratch, name))) symlinkSync(original, join(scratch, name));
  }
  return originals;
}

function writeFiles(files: Values, scratch: string, originals?: Map<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    const original = originals?.get(name);
    const text = Array.isArray(content)
      ? content.join('\n')
      : JSON.stringify(merge(parseSettings(original && readText(original)), content));
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    writeFileSync(join(scratch, name), text, { mode: 0o600 });
  }
}

/** Called at the start and again on opening, since a warm process starts before its files are final. */
export function prepare(behaviour: Behaviour, launch: Launch): Plan {
  const { cwd, scratch, role, thinking } = launch;
  const mayUseHosted = hasChosenHosted(behaviour, launch);
  const instructions = launch.trusted ? '' : readInstructions(cwd, behaviour.instructionFiles ?? []);
  const values: Values = {
    ...factsOf(launch),
    hosted: mayUseHosted,
    cwd,
    scratch,
    root: projectFolders(cwd)[0],
    prompt: [role.prompt, instructions].filter(Boolean).join('\n\n'),
    thinking,
    directories: launch.additionalDirectories.join(','),
    secret: randomUUID(),
  };
  const layer = combine(behaviour.layers ?? [], values, launch.mcpServers);
  const { home } = behaviour;
  writeFiles(layer.files ?? {}, scratch, home && holds(home.when, values) ? linkHome(home, launch) : undefined);
  const env = { ...launch.env };
  for (const [name, value] of Object.entries(layer.env ?? {})) {
    env[name] = isRecord(value) ? JSON.stringify(merge(parseSettings(env[name]), value)) : String(value);
  }
  return { args: layer.args ?? [], session: layer.session ?? {}, options: layer.options ?? {}, env, mayUseHosted };
}
