import type { Environment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import type { Judge } from './decisions.ts';
import { ruleEmbedded } from './embedded/rule.ts';

export interface JudgeSettings {
  /** Null or `embedded`, `jev`, or `openai:MODEL`. */
  model: string | null;
  base_url?: string | null;
  api_key_env?: string | null;
  /** Milliseconds for a whole call to a model. */
  timeout?: number;
}

export function createJudge(settings: JudgeSettings, env: Environment): Judge {
  const { model } = settings;
  if (model === null || model === 'embedded') return { decide: (cases) => Promise.all(cases.map(ruleEmbedded)) };
  if (model !== 'jev' && !/^openai:./.test(model)) {
    throw new MuError('usage', `There is no judge "${model}"; set judge.model to jev, openai:MODEL or null.`);
  }
  return {
    async decide(cases) {
      const { ruleByModel } = await import('./model/rule.ts');
      return ruleByModel(cases, { ...settings, model }, env);
    },
  };
}
