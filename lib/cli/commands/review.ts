import { startReview } from '../../api/review.ts';
import { MuError } from '../../util/errors.ts';
import { emptyVerdict, type Tier } from '../../workflows/review/stored.ts';
import { emit } from '../output.ts';
import { launch, type StartFlags, startOptions } from './start.ts';

export async function review([id]: string[], flags: StartFlags & { tier?: Tier }): Promise<number> {
  const options = await startOptions(flags);
  try {
    return await launch(() => startReview({ id, base: flags.base, tier: flags.tier }, options), flags);
  } catch (error) {
    if (!(error instanceof MuError) || error.code !== 'nothing-to-do') throw error;
    emit(flags, [{ run: null, ...emptyVerdict }], () => error.message);
    return 0;
  }
}
