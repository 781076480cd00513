import { startWork } from '../../api/control.ts';
import { landingOrder } from '../../api/land.ts';
import { findTarget } from '../../api/targets.ts';
import { MuError } from '../../util/errors.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { remoteCaller } from '../remote/caller.ts';
import { launch, type StartFlags, startOptions } from './start.ts';

type LandFlags = StartFlags & { branch?: string; repair?: boolean; dryRun?: boolean };

export async function land(ids: string[], flags: LandFlags): Promise<number> {
  const stranger = remoteCaller() && ids.find((id) => findTarget(id).run.project !== projectRoot(process.cwd()));
  if (stranger)
    throw new MuError('usage', `${stranger} was not sent from this checkout; land it in the one that it came from.`);
  const [work, { cwd }] = await landingOrder(ids, flags);
  const options = await startOptions({ ...flags, cwd });
  return launch(() => startWork(work, options), { ...flags, panes: false });
}
