import { alwaysKey, decide, type Policy } from '../permissions/policy.ts';
import type { PermissionAnswer, PermissionRequest } from '../permissions/request.ts';
import type { AgentSpec, Lack, Question } from '../store/agent.ts';
import { newKey } from '../store/mail.ts';
import type { RunRecord } from '../store/run.ts';
import { mustReadRun } from '../store/runs.ts';
import { dayMs } from '../util/duration.ts';
import { editLines } from '../util/edit-lines.ts';
import { allowing } from '../util/lacks.ts';
import { clip } from '../util/plain.ts';
import { Timer } from '../util/timer.ts';
import type { Journal } from './journal.ts';
import type { Workplace } from './place/workplace.ts';
import { type PlacedPolicy, RemovalGuard } from './removal-guard.ts';
import type { Watchdog } from './watchdog.ts';

const answerWithinMs = dayMs;
const deniedKept = 50;
const filesPreviewed = 3;

export function policyFor({ settings }: RunRecord, { role, check }: AgentSpec, place: Workplace): PlacedPolicy {
  const { permissions, allow, additionalDirectories } = settings;
  const { disposable, workspace } = place;
  const { directory, cwd } = place.seen;
  const rights = { mode: permissions, tools: role.tools, readOnly: role.readOnly, allow, check };
  const original = place.worktree && !place.worktree.shownAt ? place.recipe.repository?.root : undefined;
  return {
    ...rights,
    directory,
    cwd,
    additionalDirectories,
    disposable,
    isolated: place.worktree !== null,
    original,
    workspace,
  };
}

interface OpenQuestion extends Question {
  resolve(answer: PermissionAnswer): void;
}

/** Answers an agent's permission requests by its policy, and puts the rest to a person, one at a time. */
export class Questions {
  readonly #policy: Policy;
  readonly #journal: Journal;
  readonly #watchdog: Watchdog;
  readonly #removals: RemovalGuard;
  readonly #deadline = new Timer();
  #open: OpenQuestion[] = [];

  constructor(policy: PlacedPolicy, journal: Journal, watchdog: Watchdog) {
    this.#policy = policy;
    this.#journal = journal;
    this.#watchdog = watchdog;
    this.#removals = new RemovalGuard(policy, journal.record);
  }

  async ask(request: PermissionRequest, signal: AbortSignal): Promise<PermissionAnswer> {
    // A chat's mode can change while its agents work.
    const { settings, allowed } = mustReadRun(this.#journal.record.run);
    const decision = decide(request, { ...this.#policy, mode: settings.permissions });
    const title = request.command ?? request.title;
    if (decision.verdict === 'deny') return this.#deny({ title, options: allowing(decision.patterns) }, decision.why);
    const why = decision.verdict === 'allow' ? await this.#removals.objectionTo(decision.changes) : decision.why;
    const key = alwaysKey(request);
    if (!why || allowed.includes(key)) return { allow: true };
    const options = allowing(decision.verdict === 'ask' ? decision.patterns : []);
    if (!settings.attended) return this.#deny({ title, options }, `It needs approval, and nobody can be asked: ${why}`);
    const id = newKey();
    const preview = request.diffs?.slice(0, filesPreviewed).flatMap(editLines);
    this.#journal.log({ type: 'permission', title, answer: 'asked', why });
    return new Promise((resolve) => {
      this.#open.push({ id, title, why, preview, key, options, resolve });
      const withdraw = (): void => this.#close((open) => open.id === id, { allow: false, why: 'The turn was ended.' });
      signal.addEventListener('abort', withdraw, { once: true });
      if (signal.aborted) withdraw();
      else this.#showFirst();
    });
  }

  /** Answers the question with this id or all questions with this key. Gives false if none is open. */
  answer(idOrKey: string, answer: PermissionAnswer): boolean {
    const meant = ({ id, key }: Question): boolean => id === idOrKey || key === idOrKey;
    const questions = this.#open.filter(meant);
    for (const { title, options } of questions) {
      if (answer.allow) this.#journal.log({ type: 'permission', title, answer: 'allowed' });
      else this.#deny({ title, options }, answer.why);
    }
    this.#close(meant, answer);
    return questions.length > 0;
  }

  withdrawAll(): void {
    this.#close(() => true, { allow: false, why: 'The agent is being ended.' });
  }

  #deny({ title, options = [] }: Pick<Question, 'title' | 'options'>, why: string): PermissionAnswer {
    this.#journal.log({ type: 'permission', title, answer: 'denied', why });
    this.#journal.update({
      denied: [...new Set([...this.#journal.record.denied, clip(title, 500)])].slice(-deniedKept),
    });
    this.#note({ kind: 'denied', what: clip(title, 500), options });
    return { allow: false, why };
  }

  #note(...found: Lack[]): void {
    const journal = this.#journal;
    const all = [...journal.record.lacks, ...journal.redact(found)];
    const lacks = new Map(all.map((lack) => [`${lack.kind} ${lack.what}`, lack]));
    if (found.length > 0) journal.update({ lacks: [...lacks.values()].slice(-deniedKept) });
  }

  #close(which: (question: Question) => boolean, answer: PermissionAnswer): void {
    const closed = this.#open.filter(which);
    this.#open = this.#open.filter((question) => !which(question));
    this.#showFirst();
    for (const { resolve } of closed) resolve(answer);
  }

  #showFirst(): void {
    const [first] = this.#open;
    if (first?.id === this.#journal.record.question?.id) return;
    if (first) {
      const { resolve: _, ...question } = first;
      const { id } = question;
      this.#watchdog.pause();
      this.#deadline.set(answerWithinMs, () => this.answer(id, { allow: false, why: 'Nobody answered within a day.' }));
      this.#journal.update({ question });
    } else {
      this.#deadline.clear();
      this.#journal.update({ question: null });
      this.#watchdog.resume();
    }
  }
}
