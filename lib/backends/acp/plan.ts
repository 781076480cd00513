// Turns a preset's layers and a launch into arguments, environment, files and session parameters.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import stripJsonComments from 'strip-json-comments';
import type { Environment } from '../../util/environment.ts';
import { messageOf } from '../../util/errors.ts';
import { listFolder, readText } from '../../util/files.ts';
import type { Behaviour, HomeOverlay, Layer } from '../preset.ts';
import { BackendError, type Launch, type McpServer } from '../session.ts';
import { holds, launchValues, serverValues, userPath } from './facts.ts';
import { fill, isRecord, merge, type Values } from './template.ts';

export interface Plan
  extends Required<Pick<Layer, 'args' | 'session' | 'options'>>,
    Pick<Layer, 'api' | 'notice' | 'refusal' | 'startsAnew'> {
  env: Environment;
  /** Whether the user has set up the provider that the backend would otherwise fall back to. */
  mayUseHosted: boolean;
}

const parseSettings = (text = ''): unknown =>
  JSON.parse(stripJsonComments(text, { trailingCommas: true }).trim() || '{}');

function combine(layers: Layer[], values: Values, servers: McpServer[]): Layer {
  const filled = layers.flatMap((layer) =>
    (layer.eachServer ? servers.map((server) => ({ ...values, ...serverValues(server) })) : [values])
      .filter((each) => holds(layer.when, each))
      .map((each) => fill(layer, each)),
  );
  return filled.reduce(merge, {});
}

/** Returns the path of the user's file for each path in the stand-in. */
function linkHome(
  { from, to, without, lasting = [], links = {} }: HomeOverlay,
  { env, scratch }: Launch,
): Map<string, string> {
  const source = userPath(from, env);
  for (const name of lasting) mkdirSync(join(source, name), { recursive: true });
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
    const original = readText(originals?.get(name) ?? '');
    const text = Array.isArray(content)
      ? [original, ...content].filter(Boolean).join('\n\n')
      : JSON.stringify(merge(parseSettings(original), content));
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    writeFileSync(join(scratch, name), text, { mode: 0o600 });
  }
}

function applyLayers(behaviour: Behaviour, launch: Launch, own: Values): Plan {
  const { scratch } = launch;
  const values: Values = { ...launchValues(behaviour, launch), ...own };
  const layer = combine(behaviour.layers ?? [], values, launch.mcpServers);
  const { home } = behaviour;
  writeFiles(layer.files ?? {}, scratch, home && holds(home.when, values) ? linkHome(home, launch) : undefined);
  const env = { ...launch.env };
  for (const [name, value] of Object.entries(layer.env ?? {})) {
    env[name] = isRecord(value) ? JSON.stringify(merge(parseSettings(env[name]), value)) : String(value);
  }
  return { args: [], session: {}, options: {}, ...layer, env, mayUseHosted: Boolean(values.hosted) };
}

/**
 * Called at the start and again on opening, since a warm process starts before its files are final.
 * `own` has the placeholders that belong to the process.
 */
export function prepare(name: string, behaviour: Behaviour, launch: Launch, own: Values): Plan {
  try {
    return applyLayers(behaviour, launch, own);
  } catch (error) {
    throw new BackendError('exit', `The settings of ${name} could not be prepared (${messageOf(error)}); check them.`);
  }
}
