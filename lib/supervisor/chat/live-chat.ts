import { setTimeout as pause } from 'node:timers/promises';
import { type AgentRecord, beginning, isActive, isFinished } from '../../store/agent.ts';
import {
  addTelling,
  type ChatRecord,
  primaryId,
  primaryOf,
  type RunWithAgents,
  readFamily,
  readTellings,
  type Telling,
} from '../../store/chat.ts';
import { inboxReader, type Message, newKey } from '../../store/mail.ts';
import type { RunRecord, Secrets } from '../../store/run.ts';
import { oneLine } from '../../util/plain.ts';
import { redact } from '../../util/redact.ts';
import { within } from '../../util/timer.ts';
import { WorkQueue } from '../../util/work-queue.ts';
import { paragraphs } from '../../workflows/brief.ts';
import { type ChatPlan, type ChatState, type Result, resultsOf, worksForPrimary } from '../../workflows/chat.ts';
import { progressBlock, stillWaiting, unverified } from '../../workflows/envelopes.ts';
import type { Action, RunState } from '../../workflows/workflow.ts';
import { type Host, LiveRun } from '../live-run.ts';
import { retryMs } from '../runners.ts';
import { beginTurn, reviewTurn } from './auto-review.ts';
import { activityBetween, describeResult } from './gather-results.ts';

const snapshotPatienceMs = 10_000;

/** A chat that the supervisor holds. It sees to it that the primary gets each result once. */
export class LiveChat extends LiveRun {
  declare readonly plan: ChatPlan;
  /** The ids of agents and runs whose results a tool call is about to return. */
  readonly claimed = new Set<string>();
  /** The questions that `subagent_wait` has returned. */
  readonly questionsTold = new Set<string>();
  readonly #told = new Set<string>();
  readonly #messageIds = new Set<string>();
  /** The runs that it has started, as last seen. */
  readonly #children = new Map<string, RunWithAgents>();
  readonly #listeners = new Set<() => void>();
  #progressToldAt = 0;
  #clients = 0;
  #abandonedAt: number | null = Date.now();
  readonly #queue = new WorkQueue(() => this.host.stir());

  constructor(record: RunRecord, plan: object, host: Host, secrets?: Secrets) {
    super(record, plan, host, secrets);
    for (const child of readFamily(record).slice(1)) this.#children.set(child.run.id, child);
    for (const { id } of inboxReader(primaryOf(record.id)).read()) this.#messageIds.add(id);
    for (const telling of readTellings(record.id)) this.#remember(telling);
  }

  get primary(): AgentRecord | undefined {
    return this.agents.get(primaryId);
  }

  get family(): RunWithAgents[] {
    for (const id of this.record.chat?.children ?? []) {
      const live = this.host.runs.get(id);
      if (live) this.#children.set(id, { run: live.record, agents: live.subagents });
    }
    return [{ run: this.record, agents: this.subagents }, ...this.#children.values()];
  }

  markChat(changes: Partial<ChatRecord>): void {
    this.mark({ chat: { ...(this.record.chat as ChatRecord), ...changes } });
  }

  get clients(): number {
    return this.#clients;
  }

  /** A terminal or a client is connected until `left` resolves. */
  attend(left: Promise<void>): void {
    this.#clients++;
    this.#abandonedAt = null;
    void left.then(() => {
      if (--this.#clients === 0) this.#abandonedAt = Date.now();
      this.host.stir();
    });
  }

  protected override state(): RunState<unknown> {
    const { primary, family } = this;
    const own: Omit<ChatState, keyof RunState<ChatPlan>> = {
      primary,
      family,
      told: this.#told,
      abandonedAt: this.#abandonedAt,
      primaryHasMail: this.#messageIds.size > (primary?.taken ?? 0),
      telling: this.#queue.isBusy,
    };
    return { ...super.state(), ...own };
  }

  override advance(): void {
    super.advance();
    for (const listener of this.#listeners) listener();
  }

  protected override perform(action: Action): boolean {
    if (action.type === 'finish') {
      for (const run of this.family.map(({ run }) => this.host.runs.get(run.id))) {
        for (const runner of run?.runners.values() ?? []) void runner.release();
      }
    }
    if (action.type !== 'tell' && action.type !== 'review') return super.perform(action);
    const work = action.type === 'tell' ? () => this.#wake() : () => reviewTurn(this, this.host);
    // The workflow asks again as soon as this has ended.
    void this.inTurn(() => work().catch((error: unknown) => pause(retryMs, console.error(error))));
    return false;
  }

  /** One thing at a time is given to the primary, so that no result goes out twice. */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#queue.run(work);
  }

  /** Resolves when `isMet` is, or the time is up. */
  async when(isMet: () => boolean, patienceMs: number): Promise<void> {
    let listener = (): void => {};
    await within(
      patienceMs,
      new Promise<void>((resolve) => {
        listener = () => void (isMet() && resolve());
        this.#listeners.add(listener);
        listener();
      }),
    );
    this.#listeners.delete(listener);
  }

  due(): Result[] {
    const isClaimed = ({ run, agent }: Result): boolean =>
      this.claimed.has(run.id) || this.claimed.has(String(agent?.id));
    return resultsOf(this.family).filter((result) => !this.#told.has(result.key) && !isClaimed(result));
  }

  /** The results, then one block on those still at work. The caller records it with `tell`. */
  async compose(pick: () => Result[]): Promise<Required<Telling>> {
    const working = (): AgentRecord[] =>
      this.family.filter(worksForPrimary).flatMap(({ agents }) => agents.filter((agent) => !isFinished(agent)));
    const snapshots = working().map(async (agent) => {
      const runner = isActive(agent) ? this.host.runs.get(agent.run)?.runners.get(agent.id) : undefined;
      const files =
        runner &&
        (await within(
          snapshotPatienceMs,
          runner.call('progress', null).catch(() => null),
        ));
      return [agent.id, files ?? null] as const;
    });
    const files = new Map(await Promise.all(snapshots));
    const [since, at, results] = [this.#progressToldAt, Date.now(), pick()];
    const others = working().map((agent) => ({
      agent,
      files: files.get(agent.id) ?? null,
      activity: activityBetween(agent, since, at),
    }));
    const texts = await Promise.all(results.map((result) => describeResult(result, since)));
    const text = paragraphs(texts.length > 0 && unverified, ...texts, others.length > 0 && progressBlock(others));
    return { id: newKey(), at, results: results.map(({ key }) => key), text };
  }

  /** The log comes before the inbox, so a new supervisor can finish what this one began. */
  tell(telling: Telling): void {
    addTelling(this.record.id, telling);
    this.#remember(telling);
  }

  #remember({ id, at, results, text }: Telling): void {
    for (const key of results) this.#told.add(key);
    this.#progressToldAt = Math.max(this.#progressToldAt, at);
    if (text) this.#post({ id, text, source: 'mu' });
  }

  #post(message: Message): void {
    if (this.#messageIds.has(message.id)) return;
    this.#messageIds.add(message.id);
    this.deliver(primaryId, message);
  }

  async #wake(): Promise<void> {
    const telling = await this.compose(() => this.due());
    if (this.record.ending || this.record.chat?.muted || !telling.text) return;
    this.tell(telling.results.length > 0 ? telling : { ...telling, text: paragraphs(stillWaiting, telling.text) });
  }

  /** A user's turn. What a Ctrl-C held back comes with it. */
  async say(id: string, text: string): Promise<void> {
    const { muted, pending } = this.record.chat as ChatRecord;
    await beginTurn(this, id, text);
    if (muted && this.due().length > 0) this.tell(await this.compose(() => this.due()));
    for (const [index, note] of pending.entries()) this.#post({ id: `${id}-${index}`, text: note, source: 'mu' });
    this.#post({ id, text });
    if (!this.record.title) this.record.title = oneLine(await redact(text.slice(0, 4000), this.env), 1000);
    this.markChat({ muted: false, pending: [] });
    await this.revive();
  }

  /** Starts the primary again if its process has ended. */
  async revive(): Promise<void> {
    const runner = this.runners.get(primaryId);
    if (runner && this.primary && isFinished(this.primary) && (runner.released || !this.primary.retained))
      await this.host.runners.dismiss(runner);
    const { primary } = this;
    if (primary && isFinished(primary) && !primary.retained)
      this.write({ ...primary, ...beginning(), activeSince: null, state: 'queued' });
    this.advance();
  }
}
