import type { Command } from 'commander';
import { splitId } from '../util/ids.ts';

/** Arguments and options with these names hold ids, so `HOST:7` in them sends the command to that host. */
export const holdsIds = (name: string | undefined): boolean => name === 'id' || name === 'run';

export function argumentAt({ registeredArguments: all }: Command, index: number): string | undefined {
  return (all[index] ?? all.find(({ variadic }) => variadic))?.name();
}

export function isRemote(command: Command): boolean {
  const { on, run = '' } = command.opts<{ on?: string; run?: string }>();
  const ids = command.args.filter((_, index) => holdsIds(argumentAt(command, index)));
  return on !== undefined || [run, ...ids].some(splitId);
}
