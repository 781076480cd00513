import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { limitMarkOf, markVariable, readProc } from './process-mark.ts';

export interface Member {
  pid: number;
  command: string;
}

interface Process {
  pid: number;
  parent: number;
  marked: boolean;
  command(): string;
}

function* linuxProcesses(mark: string): Generator<Process> {
  const kernelThreadFlag = 0x200000;
  for (const pid of readdirSync('/proc').map(Number).filter(Number.isInteger)) {
    const stat = readProc(pid, 'stat');
    const [state, parent, , , , , flags] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (!state || state === 'Z' || Number(flags) & kernelThreadFlag) continue;
    const marked = limitMarkOf(pid) === mark || readProc(pid, 'environ').includes(`${markVariable}=${mark}\0`);
    yield { pid, parent: Number(parent), marked, command: () => readProc(pid, 'cmdline').replaceAll('\0', ' ') };
  }
}

function* bsdProcesses(mark: string): Generator<Process> {
  const listing = execFileSync('/bin/ps', ['-xEww', '-o', 'pid=,ppid=,state=,command='], {
    maxBuffer: 1 << 28,
  }).toString();
  // A zombie cannot be ended, and would be waited for in vain.
  for (const [, pid, parent, command = ''] of listing.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)) {
    const marked = command.includes(`${markVariable}=${mark}`);
    yield { pid: Number(pid), parent: Number(parent), marked, command: () => command };
  }
}

/** The marked processes and their descendants. */
export function listTree(mark: string): Member[] {
  const all = [...(process.platform === 'linux' ? linuxProcesses(mark) : bsdProcesses(mark))];
  const tree = new Set(all.filter(({ marked }) => marked));
  for (const member of tree) for (const other of all) if (other.parent === member.pid) tree.add(other);
  return [...tree].map(({ pid, command }) => ({ pid, command: command() }));
}

export function signalAll(members: { pid: number }[], signal: NodeJS.Signals): void {
  for (const { pid } of members) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just ended.
    }
  }
}

/** Sends SIGTERM first, so that a git in the tree can remove its locks. Each signal waits for `mayEnd`. */
export async function endTree(
  mark: string,
  isKept: (member: Member) => boolean = () => false,
  mayEnd: () => Promise<void> = async () => {},
): Promise<void> {
  const politeMs = 300;
  const maxRounds = 250;
  await mayEnd();
  const started = performance.now();
  // No event tells of the end of a process that is not a child.
  for (let round = 0; round < maxRounds; round++) {
    const members = listTree(mark).filter((member) => !isKept(member));
    if (members.length === 0) return;
    if (round === 0) signalAll(members, 'SIGTERM');
    else if (performance.now() - started > politeMs) signalAll(members, 'SIGKILL');
    await pause(Math.min(2 ** round, 40));
    await mayEnd();
  }
}
