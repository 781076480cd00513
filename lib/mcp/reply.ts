import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../util/errors.ts';

/** A tool's answer. An error is one that the model can read and act on. */
export async function reply(work: () => Promise<string | object>): Promise<CallToolResult> {
  try {
    const value = await work();
    if (typeof value === 'string') return { content: [{ type: 'text', text: value }] };
    return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: { ...value } };
  } catch (error) {
    return { content: [{ type: 'text', text: messageOf(error) }], isError: true };
  }
}
