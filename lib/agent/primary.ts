import type { Session, TurnEnd } from '../backends/session.ts';
import { beginning, type Outcome } from '../store/agent.ts';
import { writeReport } from '../store/agents.ts';
import { transcriptReader } from '../store/transcript.ts';
import { recap } from './prompts.ts';
import { Tenant } from './tenant.ts';

const recapBytes = 1 << 20;

function outcomeOf(end: TurnEnd): Outcome {
  if (end.end === 'failed') return { state: 'failed', reason: end.reason, detail: end.detail };
  return end.end === 'done'
    ? { state: 'completed', reason: null, detail: null }
    : { state: 'cancelled', reason: 'stopped', detail: null };
}

/** A chat's primary agent. Each batch of messages is a turn, and between turns it is finished and retained. */
export class Primary extends Tenant {
  /** What goes before the first message. */
  #preface = '';
  #busy = true;
  /** Set when the watchdog, and not the user, has cancelled the turn. */
  #stalled: Outcome | undefined;

  start(): void {
    const { journal } = this.at;
    const earlier = journal.record.taken > 0 ? [...transcriptReader(journal.record, recapBytes).read()] : [];
    this.done = this.#converse(async () => {
      const session = await this.open();
      const brief = this.brief();
      this.#preface = session.resumed ? '' : [brief, recap(earlier)].filter(Boolean).join('\n\n');
      return session;
    });
  }

  override hearMail(): void {
    const { session } = this;
    if (this.#busy || !session || !this.at.journal.record.retained || this.mailbox.collect().length === 0) return;
    this.#busy = true;
    this.at.journal.move('resume', beginning());
    this.done = this.#converse(async () => session);
  }

  interrupt(): void {
    this.session?.cancel();
    this.questions.withdrawAll();
  }

  /** A turn that has stalled is given up, and the session is kept if it lets go. */
  windDown(outcome: Outcome): void {
    if (outcome.state === 'cancelled' || !this.session) return this.kill(outcome);
    this.#stalled = outcome;
    this.watchdog.stop();
    this.grace.set(this.at.run.settings.graceMs, () => this.kill(outcome));
    this.interrupt();
  }

  async #converse(ready: () => Promise<Session>): Promise<void> {
    const { journal } = this.at;
    const { report } = this.observer;
    this.#stalled = undefined;
    const outcome = await this.guarded(async () => {
      const session = await ready();
      if (this.mailbox.collect().length === 0) return outcomeOf({ end: 'done' });
      const preface = this.#preface;
      this.#preface = '';
      report.forget();
      const isTask = this.mailbox.collect().some((message) => !message.note && !message.source);
      const turn = (): Promise<TurnEnd> => this.mailbox.turn(session, preface, { steers: false, isTask });
      return outcomeOf(await this.unlessKilled(() => this.watchdog.during('turn', turn)));
    });
    const retained = this.canGoOn;
    if (!retained) await this.at.backend.endAll();
    writeReport(journal.record, outcome.state === 'completed' ? report.answer : report.soFar);
    journal.finish(this.ending ?? this.#stalled ?? outcome, { retained, pid: retained ? journal.record.pid : null });
    this.#busy = false;
    this.hearMail();
  }
}
