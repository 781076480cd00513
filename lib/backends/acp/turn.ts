// A turn is one `prompt()`. It takes several rounds of `session/prompt` where a refusal or a note interrupts the agent.
import type {
  ClientContext,
  PermissionOption,
  PromptResponse,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import type { PermissionRequest } from '../../permissions/request.ts';
import type { Behaviour } from '../preset.ts';
import type { BackendEvent, SessionListener, TurnEnd } from '../session.ts';
import type { Child } from './child.ts';
import { failureOf, reportedFailure } from './failures.ts';
import type { Memory } from './memory.ts';
import { asPrompt, inject, type Note, postponedText, refusalText, settle, unlessAborted } from './steering.ts';
import { isRecord, valueAt } from './template.ts';
import type { UpdateReader } from './update-reader.ts';

/** An agent that only ever asks for what is refused must not go round for ever. */
const maxRefusals = 50;
export const dismissed: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

export interface Line {
  name: string;
  sessionId: string;
  steering: Behaviour['steering'] | 'extension';
  cancelsToRefuse?: boolean;
  agent: ClientContext;
  child: Child;
  updates: UpdateReader;
  memory: Memory;
  ask: SessionListener['onPermission'];
}

/** One `session/prompt`, with what was sent to join it. */
class Round {
  /** Aborted when the agent is told to stop, or has stopped. */
  readonly life = new AbortController();
  readonly requests: Promise<unknown>[] = [];
  /** What the next round must say, if there is one. */
  readonly sequel: string[] = [];
  /** Whether the agent has said or done nothing since a refusal. */
  isStuck = false;
  isInterrupted = false;
  openQuestions = 0;
}

export class Turn {
  readonly #line: Line;
  readonly #notes: Note[] = [];
  #round = new Round();
  #refusals = 0;
  #isCancelled = false;
  #isOver = false;
  #isEmpty = true;

  constructor(line: Line) {
    this.#line = line;
  }

  async run(text: string, onTaken?: () => void): Promise<TurnEnd> {
    let end = await this.#runRound([text], onTaken);
    while (!end) {
      this.#line.memory.interrupted();
      const notes = this.#notes.splice(0);
      end = await this.#runRound([...notes.map((note) => note.text), ...this.#round.sequel], () =>
        settle(notes.splice(0), true),
      );
      settle(notes, false);
    }
    this.#isOver = true;
    this.#line.memory.endTurn(end.end !== 'done');
    settle(this.#notes.splice(0), false);
    return end;
  }

  steer(text: string): Promise<boolean> {
    if (this.#isOver) return Promise.resolve(false);
    return new Promise((resolve) => {
      this.#notes.push({ text, settle: resolve });
      this.#deliverNotes();
    });
  }

  cancel(): void {
    this.#isCancelled = true;
    this.#stopAgent();
  }

  observe(event: BackendEvent): void {
    if (event.type === 'tool' || (event.type === 'text' && event.text.trim())) this.#isEmpty = false;
    if (event.type === 'text' || (event.type === 'tool' && event.status === 'completed')) this.#round.isStuck = false;
  }

  /** `withdrawn` aborts if the agent cancels its request. */
  async answer(
    request: PermissionRequest,
    options: PermissionOption[],
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const [round, line] = [this.#round, this.#line];
    if (round.life.signal.aborted) return dismissed;
    round.isStuck = false;
    if (line.steering === 'at-permission' && this.#notes.length > 0)
      return this.#interrupt(postponedText(request.title));
    round.openQuestions++;
    const answer = await unlessAborted(line.ask, request, AbortSignal.any([round.life.signal, withdrawn]));
    round.openQuestions--;
    // After the answer has gone out: Claude holds back a note that comes while a question is open.
    setImmediate(() => this.#deliverNotes());
    if (!answer) return dismissed;
    if (!answer.allow) {
      const text = refusalText(request.title, answer.why);
      this.#refusals++;
      if (line.cancelsToRefuse) return this.#interrupt(text);
      round.sequel.push(text);
      round.isStuck = true;
      this.#notes.push({ text, settle: (taken) => taken || line.memory.owe(text) });
    }
    // Never an `_always` option: the agent would store it, and stop asking.
    const option = options.find(({ kind }) => kind === (answer.allow ? 'allow_once' : 'reject_once'));
    return option ? { outcome: { outcome: 'selected', optionId: option.optionId } } : dismissed;
  }

  /** While a permission request is open is the one point where a cancel erases nothing. */
  #interrupt(text: string): RequestPermissionResponse {
    this.#round.sequel.push(text);
    this.#round.isInterrupted = true;
    this.#stopAgent();
    return dismissed;
  }

  #stopAgent(): void {
    if (this.#round.life.signal.aborted) return;
    this.#line.agent.notify('session/cancel', { sessionId: this.#line.sessionId }).catch(() => {});
    this.#round.life.abort();
  }

  #send(text: string): Promise<PromptResponse | { error: unknown }> {
    const params = { sessionId: this.#line.sessionId, prompt: asPrompt(text) };
    const reply = this.#line.agent.request<PromptResponse>('session/prompt', params).catch((error) => ({ error }));
    this.#round.requests.push(reply);
    return reply;
  }

  #deliverNotes(): void {
    const { steering, agent, sessionId, child, memory } = this.#line;
    const { life, openQuestions, requests } = this.#round;
    if (life.signal.aborted || openQuestions > 0 || !steering || steering === 'at-permission') return;
    for (const note of this.#notes.splice(0)) {
      if (steering === 'second-prompt') void this.#send(note.text);
      const delivery = steering === 'extension' ? inject(agent, sessionId, note.text) : child.flushed();
      const settled = delivery.then((taken) => {
        if (!taken) return void this.#notes.push(note);
        memory.steered(note.text);
        note.settle(true);
      });
      requests.push(settled);
    }
  }

  /** Gives nothing when another round is needed. */
  async #runRound(texts: string[], onTaken?: () => void): Promise<TurnEnd | undefined> {
    const { name, child, updates, memory } = this.#line;
    const round = new Round();
    this.#round = round;
    updates.startRound();
    const reply = this.#send(memory.compose(texts));
    round.requests.push(child.flushed().then((taken) => taken && onTaken?.()));
    const outcome = await reply;
    round.life.abort();
    const replies = await Promise.all(round.requests);
    updates.endRound(replies);

    const rejection = replies.find((each) => isRecord(each) && 'error' in each);
    if (rejection) {
      const failure = await failureOf(name, valueAt(rejection, 'error'), child, updates.lastError);
      return this.#isCancelled && failure.reason === 'exit' ? { end: 'cancelled' } : { end: 'failed', ...failure };
    }
    const fail = (cause: string): TurnEnd => ({ end: 'failed', ...reportedFailure(name, cause) });
    if (this.#isCancelled) return { end: 'cancelled' };
    if (updates.causeOfFailure) return fail(updates.causeOfFailure);
    const { stopReason } = outcome as PromptResponse;
    if (round.isInterrupted || round.isStuck || (round.sequel.length > 0 && stopReason === 'cancelled')) {
      return this.#refusals > maxRefusals ? fail('it kept asking for what is refused') : undefined;
    }
    if (stopReason !== 'end_turn') return fail(String(stopReason));
    // Gemini calls it a normal end when it has no retry left for a blocked, empty or malformed reply.
    if (updates.isRetrying) return fail(`its model gave no usable reply (${updates.lastError}); try again.`);
    return { end: 'done', ...(this.#isEmpty && { isEmpty: true }) };
  }
}
