import { isAbsolute, join } from 'node:path';
import defaults from '../../config/defaults.json' with { type: 'json' };
import type { PermissionMode } from '../permissions/request.ts';
import { durationPattern, parseDuration } from '../util/duration.ts';
import { messageOf } from '../util/errors.ts';
import { readText } from '../util/files.ts';
import { configSchema } from './config-schema.ts';
import { expandPath, mainCheckoutOf, realPath } from './project-paths.ts';
import { FileError, parseYamlFile } from './yaml/yaml-file.ts';

/** With neither `acp` nor `exec`, it adds `env` to the preset of that name. */
export interface BackendConfig {
  acp?: string[];
  exec?: string;
  env?: Record<string, string>;
}

export interface Settings<Duration> {
  model: string | null;
  backends: Record<string, BackendConfig>;
  features: { swarm: { models: string[]; max_parallel: number } };
  subagents: { model: string | null; max_parallel: number; progress_wake_minutes: number; auto_failover: boolean };
  limits: {
    max_agents: number;
    timeout: Duration;
    bee_timeout: Duration;
    grace: Duration;
    model_stall: Duration;
    tool_stall: Duration;
    max_tokens: number | null;
  };
  hive: { verify_after: Duration };
  review: { auto: boolean; tier: 'quick' | 'extended'; model: string | null };
  judge: { model: string | null; base_url: string | null; api_key_env: string | null; timeout: Duration };
  permissions: { mode: PermissionMode; allow: string[] };
  constraints: string[];
  roles: { paths: string[] };
  worktree: { setup: string | null };
  spares: { idle: Duration };
  gc: { older_than: Duration; max_runs: number; worktrees: number };
  confinement: 'auto' | 'off';
  trusted: boolean;
}

/** Durations are milliseconds, and `roles.paths` are absolute. */
export type Config = Settings<number>;

type Tree = Record<string, unknown>;

const isTree = (value: unknown): value is Tree => typeof value === 'object' && value !== null && !Array.isArray(value);

export const configFile = (home: string): string => join(home, 'config.yaml');

/** Sections merge and lists replace. An empty value counts only for a key whose default is null. */
function overlay(base: Tree, changes: Tree, standard: unknown = defaults): Tree {
  const merged = { ...base };
  for (const [key, value] of Object.entries(changes)) {
    const standardValue = Object(standard)[key];
    if (isTree(value)) merged[key] = overlay((base[key] ?? {}) as Tree, value, standardValue ?? {});
    else if (value != null || standardValue === null) merged[key] = value;
  }
  return merged;
}

/** A key holds a duration if its default does. */
function withMilliseconds(value: unknown, standard: unknown): unknown {
  if (typeof standard === 'string' && durationPattern.test(standard)) return parseDuration(value as string);
  if (!isTree(value) || !isTree(standard)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withMilliseconds(item, standard[key])]));
}

function readSettings(home: string, projectRoot: string | null): Settings<string> {
  const file = configFile(home);
  let text: string;
  try {
    text = readText(file) ?? '';
  } catch (error) {
    throw new FileError(file, null, `it cannot be read (${messageOf(error)}); make it a readable file`);
  }
  const yaml = parseYamlFile(text, file);
  const { projects, ...general } = yaml.check(configSchema);
  const entries = Object.entries(projects ?? {}).map(([path, settings]) => {
    if (isAbsolute(path) || /^~(\/|$)/.test(path)) return { root: realPath(expandPath(home, path)), settings };
    throw yaml.errorAt(['projects', path], "must be a repository's full path; start it with / or ~/");
  });
  const root = projectRoot && realPath(projectRoot);
  const roots = root && entries.length ? [mainCheckoutOf(root), root] : [];
  const matching = roots.flatMap((path) => entries.filter((entry) => entry.root === path));
  const layers: Tree[] = [general, ...matching.map((entry) => entry.settings ?? {})];
  const start: Tree = { ...structuredClone(defaults), trusted: false };
  return layers.reduce((base, layer) => overlay(base, layer), start) as unknown as Settings<string>;
}

export function loadConfig(home: string, projectRoot: string | null): Config {
  const config = withMilliseconds(readSettings(home, projectRoot), defaults) as Config;
  config.roles.paths = config.roles.paths.map((path) => expandPath(home, path));
  return config;
}

/** The settings in force, as users write them, without the values that may be keys. */
export function describeConfig(home: string, projectRoot: string | null): Settings<string> {
  const settings = readSettings(home, projectRoot);
  for (const { env = {} } of Object.values(settings.backends)) {
    for (const name of Object.keys(env)) env[name] = '[hidden]';
  }
  return settings;
}
