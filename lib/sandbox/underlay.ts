// An overlay that is mounted on its own upper folder, so that whatever binds that folder sees the lower one too.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Underlay } from './description.ts';

// No path is written into the options, where a comma or a colon would have a meaning. A check mounts the same upper
// folder as its agent, which `index` would refuse, and without `volatile` an unmount flushes the whole disk.
const layers = 'lowerdir=/proc/self/fd/7,upperdir=/proc/self/fd/8,workdir=/proc/self/fd/9';
const script = `mount -nt overlay -o userxattr,index=off,volatile,${layers} overlay "$2" 7<"$1" 8<"$2" 9<"$3" || exit
shift 3; exec "$@"`;

/** A command line that mounts it, and then runs what is added. */
export function mountingPrefix({ lower, upper, work }: Underlay): string[] {
  mkdirSync(work, { recursive: true });
  return ['/bin/sh', '-c', script, 'sh', lower, upper, mkdtempSync(join(work, 'w'))];
}

/** An overlay remembers what it has looked up, and forgets that when it is remounted. Only the old system call can. */
export const remounting = ({ upper }: Underlay): string[] => [
  ...['/usr/bin/env', 'LIBMOUNT_FORCE_MOUNT2=always'],
  ...['mount', '-no', 'remount', 'overlay', upper],
];
