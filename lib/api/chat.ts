// A session with a primary agent: what the chat, `mu -p` and `mu mcp` call.

import type { PermissionMode } from '../permissions/request.ts';
import { connectToSupervisor } from '../store/daemons.ts';
import { newKey } from '../store/mail.ts';
import { mustReadRun, readPlan, recentRunsOf } from '../store/runs.ts';
import { Channel } from '../util/channel.ts';
import { currentEnvironment } from '../util/environment.ts';
import { MuError } from '../util/errors.ts';
import { chatOf, inheritedOptions, planSchema } from '../workflows/chat/stored.ts';
import type { Work } from '../workflows/index.ts';
import type { StartOptions } from '../workflows/request.ts';
import { projectRoot } from '../workspace/project-root.ts';
import { refuseAgents } from './caller.ts';
import { checkBrief, startWork } from './control.ts';
import { ask, type Requests } from './supervisor.ts';
import type { Target } from './targets.ts';

const chatsSearched = 2000;

/** Starts a delegation or a hive under a chat's mode and constraints. Its results go to that chat's primary. */
export function startUnder(chat: string, work: Work, options: Partial<StartOptions> = {}): Promise<Target> {
  return startWork(work, { ...inheritedOptions(mustReadRun(chat), readPlan(chat, planSchema).options), ...options });
}

/** While one is connected, the primary is woken with reports. Without, they wait for `mu --continue`. */
export class ChatClient {
  readonly run: string;
  #channel: Channel<Requests> | undefined;
  #leaving = false;

  static async start(
    options: StartOptions,
    { title, hasPrimary }: { title: string; hasPrimary: boolean },
  ): Promise<ChatClient> {
    const { run } = await startWork({ kind: 'chat', title, hasPrimary }, options);
    return new ChatClient(run.id).#attend();
  }

  /** Takes up the last chat of the repository at `cwd`. */
  static continueLast({ cwd, attended }: Pick<StartOptions, 'cwd' | 'attended'>): Promise<ChatClient> {
    refuseAgents();
    const last = recentRunsOf(projectRoot(cwd), chatsSearched).findLast((run) => chatOf(run)?.hasPrimary);
    if (!last) throw new MuError('not-found', 'This repository has no chat to continue; `mu` starts one.');
    return new ChatClient(last.id).#attend({ attended });
  }

  private constructor(run: string) {
    this.run = run;
  }

  async #attend(reopen?: { attended: boolean }): Promise<this> {
    const channel = new Channel<Requests>(await connectToSupervisor());
    this.#channel = channel;
    // A new supervisor must hear that somebody is still here.
    void channel.closed.then(async () => {
      if (!this.#leaving && mustReadRun(this.run).finishedAt === null) await this.#attend().catch(() => {});
    });
    try {
      await channel.call('attend', { run: this.run, env: currentEnvironment(), reopen });
    } catch (error) {
      if (!channel.socket.destroyed) this.leave();
      throw error;
    }
    return this;
  }

  /** A user's turn. If the primary is in one, it comes next. */
  say(text: string): Promise<void> {
    checkBrief(text, 'message');
    return ask('say', { run: this.run, key: newKey(), text });
  }

  /** Cancels the turn and every running sub-agent. Their reports wait for the next user turn. */
  interrupt(): Promise<void> {
    return ask('interrupt', { run: this.run });
  }

  endSubagents(reason: 'stopped' | 'killed'): Promise<void> {
    return ask('endFamily', { run: this.run, reason });
  }

  adjust(changes: { constraint?: string; permissions?: PermissionMode }): Promise<void> {
    return ask('adjust', { run: this.run, ...changes });
  }

  /** Goes away, and leaves the chat running. */
  leave(): void {
    this.#leaving = true;
    this.#channel?.close();
  }

  /** Ends the primary and all that works for it, with their edits kept. Gives false if the chat is open elsewhere, and goes on. */
  async quit(): Promise<boolean> {
    this.#leaving = true;
    try {
      return mustReadRun(this.run).finishedAt !== null || (await ask('quit', { run: this.run }));
    } finally {
      this.leave();
    }
  }
}
