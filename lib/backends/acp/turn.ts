// A turn is one `prompt()`. It takes several rounds of `session/prompt` where a refusal or a note interrupts the agent.
import { once } from 'node:events';
import type {
  ClientContext,
  PromptResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { messageOf } from '../../os/errors.ts';
import type { PermissionAnswer, PermissionRequest } from '../../permissions/request.ts';
import type { Behaviour } from '../preset.ts';
import type { BackendEvent, SessionListener, TurnEnd } from '../session.ts';
import type { Child } from './child.ts';
import { failureOf, reportedFailure } from './failures.ts';
import type { Memory } from './memory.ts';
import type { Observer } from './observer.ts';
import { asPrompt, inject, type Note, postponedText, refusalText } from './steering.ts';

/** An agent that only ever asks for what is refused must not go round for ever. */
const maxRefusedRounds = 25;
export const dismissed: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

export interface Line {
  name: string;
  sessionId: string;
  steering: Behaviour['steering'] | 'extension';
  agent: ClientContext;
  child: Child;
  observer: Observer;
  memory: Memory;
  ask: SessionListener['onPermission'];
}

export class Turn {
  private readonly line: Line;
  private readonly cancellation = new AbortController();
  private notes: Note[] = [];
  /** The open `session/prompt` requests of this round, and steering requests. */
  private requests: Promise<unknown>[] = [];
  private isListening = false;
  private openQuestions = 0;
  /** What the next round must say if this one ends before the agent has said or done anything more. */
  private sequel: string[] = [];
  private isInterrupted = false;
  private refusedRounds = 0;
  private isOver = false;

  constructor(line: Line) {
    this.line = line;
  }

  async run(text: string, onTaken?: () => void): Promise<TurnEnd> {
    let end = await this.round([text], onTaken);
    while (!end) {
      const notes = this.notes.splice(0);
      end = await this.round([...notes.map((note) => note.text), ...this.sequel], () => {
        for (const note of notes) note.settle(true);
      });
      for (const note of notes) note.settle(false);
    }
    this.isOver = true;
    this.line.memory.endTurn(end.end !== 'done');
    this.cancellation.abort();
    for (const note of this.notes.splice(0)) note.settle(false);
    return end;
  }

  steer(text: string): Promise<boolean> {
    if (this.isOver) return Promise.resolve(false);
    return new Promise((settle) => {
      this.notes.push({ text, settle });
      this.deliverNotes();
    });
  }

  cancel(): void {
    if (this.cancellation.signal.aborted) return;
    this.stopAgent();
    this.cancellation.abort();
  }

  observe(event: BackendEvent): void {
    const wentOn = event.type === 'text' || (event.type === 'tool' && event.status === 'completed');
    if (wentOn && !this.isInterrupted) this.sequel = [];
  }

  async answer(request: PermissionRequest, options: RequestPermissionRequest['options']) {
    const interrupts = this.line.steering === 'at-permission';
    if (this.isInterrupted || this.cancellation.signal.aborted) return dismissed;
    if (interrupts && this.notes.length > 0) return this.interrupt(postponedText(request.title));
    const answer = await this.ask(request);
    if (!answer) return dismissed;
    // Never an `_always` option: the agent would store it, and stop asking.
    const option = options.find(({ kind }) => kind === (answer.allow ? 'allow_once' : 'reject_once'));
    if (!answer.allow) {
      const text = refusalText(request.title, answer.why);
      if (interrupts) return this.interrupt(text);
      this.sequel.push(text);
      this.notes.push({ text, settle: (taken) => taken || this.line.memory.owe(text) });
    }
    // After the answer has gone out: Claude holds back a note that comes while a question is open.
    setImmediate(() => this.deliverNotes());
    return option ? { outcome: { outcome: 'selected' as const, optionId: option.optionId } } : dismissed;
  }

  /** Gives nothing when the turn is cancelled first. */
  private async ask(request: PermissionRequest): Promise<PermissionAnswer | undefined> {
    const { signal } = this.cancellation;
    const answered = new AbortController();
    this.openQuestions++;
    const answer = await Promise.race([
      this.line.ask(request, signal).catch((error): PermissionAnswer => ({ allow: false, why: messageOf(error) })),
      once(signal, 'abort', { signal: answered.signal }),
    ]);
    this.openQuestions--;
    answered.abort();
    return signal.aborted || Array.isArray(answer) ? undefined : answer;
  }

  /** While a permission request is open is the one point where a cancel erases nothing. */
  private interrupt(text: string): RequestPermissionResponse {
    this.sequel.push(text);
    this.isInterrupted = true;
    this.stopAgent();
    return dismissed;
  }

  private stopAgent(): void {
    this.isListening = false;
    this.line.agent.notify('session/cancel', { sessionId: this.line.sessionId }).catch(() => {});
  }

  private send(text: string): Promise<PromptResponse> {
    const reply = this.line.agent.request<PromptResponse>('session/prompt', {
      sessionId: this.line.sessionId,
      prompt: asPrompt(text),
    });
    this.requests.push(reply.catch(() => {}));
    return reply;
  }

  private deliverNotes(): void {
    const { steering, agent, sessionId, child, memory } = this.line;
    if (!this.isListening || this.openQuestions > 0 || !steering || steering === 'at-permission') return;
    for (const note of this.notes.splice(0)) {
      if (steering === 'second-prompt') void this.send(note.text).catch(() => {});
      const delivery = steering === 'extension' ? inject(agent, sessionId, note.text) : child.flushed();
      const settled = delivery.then((taken) => {
        if (!taken) return void this.notes.push(note);
        memory.steered(note.text);
        note.settle(true);
      });
      this.requests.push(settled);
    }
  }

  /** Gives nothing when another round is needed. */
  private async round(texts: string[], onTaken?: () => void): Promise<TurnEnd | undefined> {
    const { name, child, observer, memory } = this.line;
    [this.sequel, this.requests, this.isInterrupted, this.isListening] = [[], [], false, true];
    observer.startRound();
    const reply = this.send(memory.compose(texts));
    this.requests.push(child.flushed().then((taken) => taken && onTaken?.()));
    const outcome = await reply.catch((error: unknown) => ({ error }));
    this.isListening = false;
    observer.endRound(await Promise.all(this.requests));

    const isCancelled = this.cancellation.signal.aborted;
    if ('error' in outcome) {
      const failure = await failureOf(name, outcome.error, child, observer.lastError);
      return isCancelled && failure.reason === 'exit' ? { end: 'cancelled' } : { end: 'failed', ...failure };
    }
    const fail = (cause: string): TurnEnd => ({ end: 'failed', ...reportedFailure(name, cause) });
    if (isCancelled) return { end: 'cancelled' };
    if (observer.hasFailed) return fail(observer.lastError || 'its turn ended in an error');
    if (this.sequel.length === 0) {
      return outcome.stopReason === 'end_turn' ? { end: 'done' } : fail(`its turn ended with ${outcome.stopReason}`);
    }
    if (!this.isInterrupted && ++this.refusedRounds > maxRefusedRounds)
      return fail('it kept asking for what is refused');
    memory.interrupted();
    return undefined;
  }
}
