import type { Environment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import type { Judge, JudgeSettings } from './decisions.ts';
import { decideEmbedded } from './embedded/decide.ts';

export function createJudge(settings: JudgeSettings, env: Environment): Judge {
  const { model } = settings;
  if (model === null || model === 'embedded') return { decide: (cases) => Promise.all(cases.map(decideEmbedded)) };
  if (model !== 'jev' && !/^openai:./.test(model)) {
    throw new MuError('usage', `There is no judge "${model}"; set judge.model to jev, openai:MODEL or null.`);
  }
  return {
    async decide(cases) {
      const { decideByModel } = await import('./model/decide.ts');
      return decideByModel(cases, { ...settings, model }, env);
    },
  };
}
