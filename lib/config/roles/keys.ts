import { slipsBetween } from '../../util/suggest.ts';

/** The keys that mu reads, each with what other agents and people call it. */
const spellings: Record<string, string[]> = {
  name: [],
  description: [],
  tools: [],
  // Claude Code ignores this key in an agent, but whoever wrote it meant a limit.
  allowedTools: ['allow'],
  disallowedTools: [
    'excludeTools',
    'excludedTools',
    'deniedTools',
    'denyTools',
    'disabledTools',
    'blockedTools',
    'forbiddenTools',
    'deny',
    'denied',
    'disallow',
    'disallowed',
  ],
  permission: ['permissions'],
  permissionMode: [],
  readOnly: [],
  model: [],
  thinking: [],
  effort: ['reasoningEffort'],
  prompt: ['systemPrompt'],
};

/** Other agents' keys that are one slip away from one of ours. */
const lookalikes = ['mode', 'models', 'prompts', 'enabledtools'];

const fold = (key: string): string => key.normalize('NFKC').toLowerCase().replace(/[-_ ]/g, '');

const keysBySpelling = new Map(
  Object.entries(spellings).flatMap(([key, others]) => [key, ...others].map((name) => [fold(name), key] as const)),
);

/** Our name for a key, whatever its case and separators; undefined for a key that mu ignores. */
export function roleKey(written: string): string | undefined {
  return keysBySpelling.get(fold(written));
}

/** The key that an unknown one misspells. Stricter than `suggest`, because other agents' keys must pass. */
export function misspeltKey(written: string): string | undefined {
  const word = fold(written);
  if (lookalikes.includes(word)) return undefined;
  return [...keysBySpelling].find(([spelling]) => slipsBetween(word, spelling) <= (spelling.length < 8 ? 1 : 2))?.[1];
}
