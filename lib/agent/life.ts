import limits from '../../config/limits.json' with { type: 'json' };
import type { Session, TurnEnd } from '../backends/session.ts';
import { beginning, type Outcome } from '../store/agent.ts';
import { writeReport } from '../store/agents.ts';
import { passPostsOn, readOwnReport, removeOwnReport } from '../store/mail.ts';
import { messageOf } from '../util/errors.ts';
import { clip, listed } from '../util/plain.ts';
import { restoreTree } from '../workspace/pool/fill.ts';
import { keepLeftOut } from './left-out.ts';
import { runCommand } from './place/run-command.ts';
import { markStart, prepareFiles } from './prepare-files.ts';
import { checkFailure, reportRequest } from './prompts.ts';
import { rewrittenSinceSave, saveWork, unsaved } from './save.ts';
import { Tenant } from './tenant.ts';

const checkRetries = 2;
const completed: Outcome = { state: 'completed', reason: null, detail: null };

/** One agent, from its brief to its report, and again for each `resume`. */
export class Life extends Tenant {
  #phase: 'between' | 'turn' | 'concluding' = 'between';
  /** Whether its last turn ended well. */
  #answered = false;

  start(): void {
    const { run, journal, backend, inspection } = this.at;
    this.done = this.#live(async () => {
      await prepareFiles(backend.place, run, journal, this.killed.signal, inspection);
      return this.#work(await this.open(), this.brief());
    });
  }

  resume(prompt: string): void {
    const { journal, backend } = this.at;
    this.ending = undefined;
    this.observer.report.forget();
    journal.move('resume', beginning());
    this.done = this.#live(async () => {
      await markStart(backend.place, journal);
      return this.#work(this.session as Session, prompt);
    });
  }

  /** Asks for the report now, and ends the agent after the grace time. */
  windDown(outcome: Outcome): void {
    if (this.ending) return;
    const command = /^(check|setup): /.exec(this.at.journal.record.activity ?? '')?.[1];
    const detail =
      outcome.detail && command ? `${outcome.detail} The ${command} command was still running.` : outcome.detail;
    if (this.#phase !== 'turn') return this.kill({ ...outcome, detail });
    this.ending = outcome;
    this.watchdog.stop();
    this.grace.set(this.at.run.settings.graceMs, () => this.kill(outcome));
    this.session?.cancel();
    this.questions.withdrawAll();
  }

  override kill(outcome: Outcome): void {
    if (this.#phase !== 'concluding') super.kill(outcome);
  }

  async #live(work: () => Promise<Outcome>): Promise<void> {
    this.#phase = 'between';
    this.#answered = false;
    const outcome = await this.guarded(work);
    this.#phase = 'concluding';
    await this.#conclude(this.ending ?? outcome);
  }

  async #work(session: Session, brief: string): Promise<Outcome> {
    const { spec, journal } = this.at;
    const { command } = journal.record;
    let end = await this.#turn(session, brief, 'brief');
    let retries = 0;
    let heardLateNotes = false;
    // Notes get one last turn, or two bees could keep each other going.
    const hasMail = (): boolean => !command && this.mailbox.collect().some(({ note }) => !note || !heardLateNotes);
    for (;;) {
      if (this.ending) {
        if (end.end === 'cancelled') await this.#turn(session, reportRequest(this.ending), 'mu');
        return this.ending;
      }
      if (end.end === 'failed') return { state: 'failed', reason: end.reason, detail: end.detail };
      if (end.end === 'cancelled') return { state: 'failed', reason: 'exit', detail: 'The backend gave up its turn.' };
      const check = spec.check === null || hasMail() ? undefined : await this.#check(spec.check);
      if (check?.exitCode) {
        const detail = `The check exited with ${check.exitCode}.`;
        if (command || retries++ === checkRetries) return { state: 'failed', reason: 'check', detail };
        end = await this.#turn(session, checkFailure(spec.check ?? '', check.exitCode, check.output), 'mu');
      } else if (hasMail()) {
        heardLateNotes = true;
        end = await this.#turn(session, '', 'mail');
      } else return completed;
    }
  }

  async #turn(session: Session, text: string, source: 'brief' | 'mu' | 'mail'): Promise<TurnEnd> {
    const { journal, backend } = this.at;
    const { workspace, worktree } = backend.place;
    const { checked, to, command } = journal.record;
    if (checked && workspace && worktree && to) await restoreTree(workspace, worktree, to);
    if (checked) journal.update({ checked: false });
    // A command's brief begins with its role, which would push its output off the screen.
    const shown = command ? text.replace(this.at.spec.role.prompt.trim(), '').trim() : text;
    if (source !== 'mail') this.observer.log({ type: 'heard', source, text: clip(shown, limits.noteBytes) });
    this.observer.report.nextTurn(source === 'mail');
    this.#answered = false;
    this.#phase = 'turn';
    const turn = (): Promise<TurnEnd> => this.mailbox.turn(session, text, { steers: true, isTask: source === 'brief' });
    const end = await this.unlessKilled(() => this.watchdog.during(command ? 'command' : 'turn', turn));
    this.#phase = 'between';
    this.#answered = end.end === 'done';
    this.observer.speech?.flush();
    return end;
  }

  /** The patch is saved first, so that what the check writes stays out of it. */
  async #check(command: string): Promise<{ exitCode: number; output: string }> {
    const { journal, backend } = this.at;
    await backend.endLeftovers();
    const saved = await saveWork(backend.place.workspace, journal.record);
    const pending = { command, exitCode: null, output: null };
    journal.update({ ...saved, checked: true, check: pending, activity: `check: ${command}` });
    const result = await this.unlessKilled(() => runCommand(backend.place, backend.place.redirect(command)));
    journal.log({ type: 'command', purpose: 'check', command, ...result });
    journal.update({ check: { command, exitCode: result.exitCode, output: result.output.slice(-2000) } });
    const rewritten = result.exitCode === 0 ? await rewrittenSinceSave(backend.place.workspace, journal.record) : [];
    if (rewritten.length > 0)
      journal.notice(`The check itself changed ${listed(rewritten)}, which the patch has as it was before the check.`);
    return result;
  }

  async #conclude(proposed: Outcome): Promise<void> {
    const { spec, journal, backend, viewers, advise } = this.at;
    const { record } = journal;
    const keepSession = spec.resumable && this.#answered && this.canGoOn;
    await (keepSession ? backend.endLeftovers() : backend.endAll());
    const { report, speech, sawEdit, ignoredEdits } = this.observer;
    const written = record.command ? readOwnReport(record) : undefined;
    if (written) speech?.observe({ type: 'text', text: `\n${written}` });
    speech?.flush();
    // Those of a tool call that was cut off.
    if (record.runner) passPostsOn(record.runner, record);
    let outcome = proposed;
    try {
      Object.assign(record, await saveWork(backend.place.workspace, record));
      const { patch, notices } = await keepLeftOut(backend.place.workspace, record, ignoredEdits);
      record.patch = patch;
      for (const notice of notices) journal.notice(notice);
    } catch (error) {
      record.unsaved = record.worktree !== null;
      outcome = { state: 'failed', reason: 'crashed', detail: unsaved(record, messageOf(error)) };
    }
    writeReport(record, written ?? (await viewers.lastOutput()) ?? (this.#answered ? report.answer : report.soFar));
    if (record.command) removeOwnReport(record);
    const changedNothing = record.from === null ? !sawEdit : record.patch === null;
    if (outcome.state === 'completed' && !spec.role.readOnly && record.denied.length > 0 && changedNothing) {
      outcome = { state: 'failed', reason: 'denied', detail: 'It was denied what it asked for, and changed nothing.' };
    }
    if (record.patch) record.patch.advice ??= await advise(record);
    const retained = keepSession && this.canGoOn && !record.unsaved;
    if (this.mailbox.collect().some(({ note }) => !note))
      journal.notice(`A message came too late for it${retained ? '; it hears that if it is resumed' : ''}.`);
    journal.finish(outcome, { retained, pid: retained ? record.pid : null });
  }
}
