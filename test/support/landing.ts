import { stringify } from 'yaml';
import { sandbox } from './sandbox.ts';

/** Fails while a file has the word BAD, and prints which. */
export const noBad = '! grep -rn BAD --include=*.txt .';

/** Delegates each shell command, or each task, in one run. */
export function delegateAll(box, tasks, ...flags) {
  const whole = tasks.map((task, index) => ({
    title: `t${index + 1}`,
    instructions: `Task ${index + 1}`,
    ...(typeof task === 'string' ? { exec: task } : task),
  }));
  const file = box.write(`${box.root}/plan.yaml`, stringify({ tasks: whole }));
  return box.mu(['delegate', '--file', file, ...flags]);
}

export const land = async (box, args, exitCode = 0) => (await box.json(['land', ...args], { exitCode }))[0];

export const outcomes = ({ patches }) => patches.map(({ outcome }) => outcome);

/** A sandbox whose scripted agent answers the prompts that have no script of their own by these rules. */
export function withRules(rules, options = {}) {
  const box = sandbox(options);
  Object.assign(box.env, { SCRIPTED_RULES: box.write(box.signalPath('rules.json'), JSON.stringify(rules)) });
  return box;
}

export const prompts = (box) => box.scriptedLog().flatMap(({ type, text }) => (type === 'prompt' ? text : []));
