// The hosts that `mu approve --always` has opened for a project's sealed agents.
import * as z from 'zod/mini';
import { withLock } from '../util/lock.ts';
import { texts } from '../util/stored-fields.ts';
import { checkoutPaths, noteCheckout } from './checkouts.ts';
import { readStored, writeStored } from './format.ts';

export function readAllowedHosts(project: string): string[] {
  return readStored(checkoutPaths(project).allowedHosts, z.object({ hosts: texts }))?.hosts ?? [];
}

export function setHostAllowed(project: string, host: string, isAllowed: boolean): Promise<void> {
  noteCheckout(project);
  const paths = checkoutPaths(project);
  return withLock(paths.lock, async () => {
    const others = readAllowedHosts(project).filter((one) => one !== host);
    writeStored(paths.allowedHosts, { hosts: isAllowed ? [...others, host] : others });
  });
}
