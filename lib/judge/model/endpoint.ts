import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import type { JudgeSettings } from '../decisions.ts';
import type { ModelRequest } from './questions.ts';

export type ModelSettings = JudgeSettings & { model: string };

/** Makes one request and returns its answers by question id, unchecked. */
export type Ask = (
  request: ModelRequest,
  call: { settings: ModelSettings; env: Environment; signal: AbortSignal },
) => Promise<unknown>;

export function requireKey(env: Environment, variable: string): string {
  const key = env[variable];
  if (!key) throw new MuError('usage', `${variable} is not set; export it, or name another in judge.api_key_env.`);
  return key;
}
