import * as z from 'zod/mini';
import { flag, mapOf, oneOf, rawText, text } from '../yaml/fields.ts';
import { type Thinking, thinkingLevels } from './role.ts';

/** Other agents' thinking levels. */
export const nearestLevels: Record<string, Thinking> = {
  false: 'off',
  none: 'off',
  minimal: 'low',
  xhigh: 'high',
  max: 'high',
};

const toolsError = { error: 'must be a list such as [read, search]; remove the key to grant every tool' };
const names = z.union([rawText, z.array(rawText)], { error: 'must be a list of tools, such as [edit, shell]' });
const effect = oneOf(['allow', 'ask', 'deny']);
const rule = z.object({ action: text, resource: z.optional(text), effect });

export const roleSchema = z.object({
  name: z.nullish(text),
  description: z.nullish(rawText),
  tools: z.optional(z.union([names, mapOf(flag)], toolsError)),
  allowedTools: z.optional(names),
  disallowedTools: z.nullish(names),
  permission: z.nullish(
    z.union([effect, z.array(rule), mapOf(z.union([effect, mapOf(effect)]))], {
      error: 'must give each tool allow, ask or deny',
    }),
  ),
  permissionMode: z.nullish(text),
  readOnly: z.nullish(flag),
  model: z.nullish(rawText),
  thinking: z.nullish(oneOf(thinkingLevels, nearestLevels)),
  effort: z.nullish(rawText),
  prompt: z.nullish(rawText),
});

export type RoleFields = z.output<typeof roleSchema>;
