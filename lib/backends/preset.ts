import claude from '../../config/backends/claude.json' with { type: 'json' };
import codex from '../../config/backends/codex.json' with { type: 'json' };
import gemini from '../../config/backends/gemini.json' with { type: 'json' };
import opencode from '../../config/backends/opencode.json' with { type: 'json' };
import type { Preset } from './preset-schema.ts';

export const presets = { claude, codex, gemini, opencode } as unknown as Record<string, Preset>;

export function presetOf(name: string): Preset | undefined {
  return Object.hasOwn(presets, name) ? presets[name] : undefined;
}
