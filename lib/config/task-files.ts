import * as z from 'zod/mini';
import { parseDuration } from '../util/duration.ts';
import { type Thinking, thinkingLevels } from './roles/role.ts';
import { resolveNeeds } from './task-graph.ts';
import { deadline, listOf, model, oneOf, section, text } from './yaml/fields.ts';
import { parseYamlFile } from './yaml/yaml-file.ts';

interface AgentInput {
  role?: string;
  model?: string;
  thinking?: Thinking;
  exec?: string;
  /** Milliseconds. */
  timeout?: number;
}

export interface TaskInput extends AgentInput {
  title?: string;
  instructions: string;
  /** The titles of the tasks that it starts from. */
  needs?: string[];
  check?: string;
  isolation?: 'worktree' | 'shared';
}

export interface BeeInput extends AgentInput {
  name: string;
  focus: string;
}

function someOf<T extends z.ZodMiniType>(item: T) {
  const error = 'must be a list of at least one item, with "- " before each';
  return z.array(item, { error }).check(z.minLength(1, { error }));
}

const agent = { role: text, model, thinking: oneOf(thinkingLevels), exec: text, timeout: deadline };
const task = section(
  { title: text, needs: listOf(text), ...agent, check: text, isolation: oneOf(['worktree', 'shared']) },
  { instructions: text },
);

export const tasksSchema = section({}, { tasks: someOf(task) });
export const hiveSchema = section({ question: text }, { bees: someOf(section(agent, { name: text, focus: text })) });

function toInput<T extends AgentInput>(item: { timeout?: string | null }): T {
  const entries = Object.entries({ ...item, timeout: item.timeout && parseDuration(item.timeout) });
  return Object.fromEntries(entries.filter(([, value]) => value != null)) as unknown as T;
}

export function parseTasksFile(source: string, file: string): TaskInput[] {
  const yaml = parseYamlFile(source, file);
  const tasks = yaml.check(tasksSchema).tasks.map(toInput<TaskInput>);
  resolveNeeds(tasks, yaml.errorAt);
  return tasks;
}

export function parseHiveFile(source: string, file: string): { question?: string; bees: BeeInput[] } {
  const yaml = parseYamlFile(source, file);
  const { question, bees } = yaml.check(hiveSchema);
  const names = bees.map((bee) => bee.name);
  const repeated = names.findIndex((name, index) => names.indexOf(name) < index);
  if (repeated >= 0) throw yaml.errorAt(['bees', repeated, 'name'], "repeats an earlier bee's; give each its own");
  return { ...(question ? { question } : {}), bees: bees.map(toInput<BeeInput>) };
}
