export const toolNames = ['read', 'search', 'edit', 'shell', 'web', 'browser'] as const;
export type Tool = (typeof toolNames)[number];

export const thinkingLevels = ['off', 'low', 'medium', 'high'] as const;
export type Thinking = (typeof thinkingLevels)[number];

export interface Role {
  name: string;
  description: string;
  tools: Tool[];
  readOnly: boolean;
  /** The model as written: `claude:sonnet`, `claude`, or a bare model such as `sonnet`. `inherit` is null. */
  model: string | null;
  thinking: Thinking | null;
  prompt: string;
  file: string;
}
