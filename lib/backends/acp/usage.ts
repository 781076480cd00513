import { join } from 'node:path';
import type { UsageUpdate } from '@agentclientprotocol/sdk';
import { listFolder } from '../../util/files.ts';
import type { Behaviour } from '../preset-schema.ts';
import type { BackendEvent, Launch } from '../session.ts';
import { valueAt } from './template.ts';
import { readFilesAt, userPath } from './user-files.ts';

/** Claude goes on counting from the cost that it last saved with the session, which a killed process has not done. */
export function restoredCost({ savedCost, sealed }: Behaviour, launch: Launch, sessionId: string): number {
  if (!savedCost || !sealed) return 0;
  const folder = launch.keptSessions ?? userPath(sealed.sessions, launch.env);
  const [file] = listFolder(folder).flatMap((project) => readFilesAt(join(folder, project, `${sessionId}.jsonl`)));
  return Number([...(file?.text.matchAll(new RegExp(savedCost, 'gm')) ?? [])].at(-1)?.[1]) || 0;
}

/** A session's totals. Agents count tokens only when a prompt ends, so until then context sizes stand in for them. */
export class Usage {
  #earlierTokens = 0;
  #earlierRequests = 0;
  #currentRequest = 0;
  #lastUsed = 0;
  #costUsd: number | null = null;
  /** The totals of an agent that tells what each request took. */
  readonly #counted = { tokens: 0, costUsd: 0 };

  /** Set where the cost in an update includes what earlier processes have counted. */
  ignoresTotalCost = false;
  /** That part of it, where it is known. */
  restoredCost = 0;

  /** Some agents send several updates for one request. */
  update({ used, cost }: UsageUpdate): void {
    // Claude repeats the last request's size with the cost, also where the request after it has failed.
    if (!cost || used !== this.#lastUsed) this.#currentRequest = used;
    this.#lastUsed = used;
    if (cost?.currency === 'USD' && !this.ignoresTotalCost)
      this.#costUsd = Math.max(0, cost.amount - this.restoredCost);
  }

  /** After a tool's result, the next update is for another request. */
  nextRequest(): void {
    this.#earlierRequests += this.#currentRequest;
    this.#currentRequest = 0;
  }

  count(tokens: unknown, costUsd: unknown): void {
    this.#counted.tokens += Number(tokens) || 0;
    this.#counted.costUsd += Number(costUsd) || 0;
  }

  /** Prompts that were merged into one round all reply with the same usage. */
  endRound(replies: unknown[], addsThoughts = false): void {
    this.nextRequest();
    const most = (key: string): number => Math.max(...replies.map((reply) => Number(valueAt(reply, key)) || 0));
    const reported = most('usage.totalTokens') + (addsThoughts ? most('usage.thoughtTokens') : 0);
    this.#earlierTokens += reported || this.#earlierRequests;
    this.#earlierRequests = 0;
  }

  toEvent(): BackendEvent | undefined {
    const tokens =
      Math.max(this.#counted.tokens, this.#earlierTokens + this.#earlierRequests + this.#currentRequest) || null;
    const costUsd = Math.max(this.#counted.costUsd, this.#costUsd ?? 0) || this.#costUsd;
    return tokens === null && costUsd === null ? undefined : { type: 'usage', tokens, costUsd };
  }
}
