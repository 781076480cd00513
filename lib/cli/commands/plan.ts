import { MuError } from '../../util/errors.ts';
import { wordsOrStdin } from '../input.ts';
import { launchWork, type StartFlags } from './start.ts';

export async function plan(words: string[], flags: StartFlags): Promise<number> {
  const goal = await wordsOrStdin(words);
  if (!goal) throw new MuError('usage', 'There is no goal; give one in quotes, or - for stdin.');
  return launchWork({ kind: 'plan', goal }, flags);
}
