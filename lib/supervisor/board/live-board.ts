import type { Judge } from '../../judge/decisions.ts';
import { type AgentRecord, isActive, isFinished, primaryId } from '../../store/agent.ts';
import { readSpec } from '../../store/agents.ts';
import {
  addToBoard,
  addToLedger,
  Board,
  type BoardEntry,
  boardReader,
  type Note,
  type Post,
} from '../../store/board.ts';
import { addEvent } from '../../store/events.ts';
import { inboxReader, type Message, outboxKeys, readFromOutbox, removeFromOutbox } from '../../store/mail.ts';
import { agentPaths } from '../../store/paths.ts';
import type { RunRecord } from '../../store/run.ts';
import type { Environment } from '../../util/environment.ts';
import { unlessDamaged } from '../../util/files.ts';
import { redact } from '../../util/redact.ts';
import { type Watch, watchFolders } from '../../util/watch.ts';
import { WorkQueue } from '../../util/work-queue.ts';
import type { Driver } from '../../workflows/step.ts';
import type { Listener } from './rules.ts';
import { weighPost } from './weigh-post.ts';

interface BoardRun {
  record: RunRecord;
  agents: Map<number, AgentRecord>;
  driver: Driver;
  judge: Judge;
  env: Environment;
  send(agent: number, message: Message): void;
}

/** Takes the posts of one run, one at a time, to the judge, the board and the inboxes. */
export class LiveBoard {
  readonly notes = new Board();
  readonly #run: BoardRun;
  readonly #onChange: () => void;
  /** The note that each post became, so that one which is read again after a crash is not numbered twice. */
  readonly #seen = new Map<string, Note | undefined>();
  readonly #watches = new Map<number, Watch>();
  readonly #angles = new Map<number, string>();
  readonly #unread = new Set<number>();
  readonly #queue = new WorkQueue(() => this.#onChange());

  constructor(run: BoardRun, onChange: () => void) {
    this.#run = run;
    this.#onChange = onChange;
    for (const entry of boardReader(run.record.id).read()) this.#remember(entry);
  }

  get judging(): boolean {
    return this.#queue.isBusy;
  }

  /** Finishes what a supervisor that died had begun. */
  recover(): void {
    const last = this.notes.notes.at(-1);
    for (const agent of this.#run.agents.values()) {
      const missed =
        last?.to.includes(agent.id) && ![...inboxReader(agent).read()].some(({ note }) => note?.id === last.id);
      if (last && missed) this.#send(last, agent.id);
      this.listenTo(agent);
    }
  }

  /** Watches an agent's outbox while it works, and empties it once more when it has finished. */
  listenTo(agent: AgentRecord): void {
    if (!isActive(agent)) {
      this.#watches.get(agent.id)?.close();
      this.#watches.delete(agent.id);
      if (isFinished(agent)) this.#readOutbox(agent);
    } else if (!this.#watches.has(agent.id)) {
      const watch = watchFolders([agentPaths(agent).outbox], () => this.#readOutbox(agent));
      this.#watches.set(agent.id, watch);
      watch.ready.then(() => this.#readOutbox(agent)).catch(console.error);
    }
  }

  /** A person's post. */
  post(post: Post): Promise<Note | undefined> {
    return this.#queue.run(() => this.#take(post, null));
  }

  #readOutbox(agent: AgentRecord): void {
    if (this.#unread.has(agent.id) || outboxKeys(agent).length === 0) return;
    this.#unread.add(agent.id);
    this.#queue
      .run(async () => {
        this.#unread.delete(agent.id);
        for (const name of outboxKeys(agent)) {
          const post = readFromOutbox(agent, name);
          if (post) await this.#take(post, agent);
          removeFromOutbox(agent, name);
          // A long batch must not keep the supervisor from its other work.
          await new Promise(setImmediate);
        }
      })
      .catch(console.error);
  }

  #listener(agent: AgentRecord): Listener {
    const { env } = this.#run;
    const angle = this.#angles.get(agent.id) ?? redact(unlessDamaged(() => readSpec(agent).focus) ?? agent.label, env);
    this.#angles.set(agent.id, angle);
    const recent = agent.recent && redact(agent.recent, env);
    const { id, part, label, touched: files } = agent;
    return { id, part, label, angle, recent, files, finished: isFinished(agent) };
  }

  async #take(post: Post, author: AgentRecord | null): Promise<Note | undefined> {
    if (this.#seen.has(post.key)) return this.#seen.get(post.key);
    const { record, agents, driver, judge, env } = this.#run;
    const hears = (agent: AgentRecord): boolean =>
      agent.id !== author?.id && agent.id !== primaryId && (driver.hearsNotes ?? isActive)(agent);
    const { entry, ledger } = await weighPost(judge, this.notes, {
      run: record.id,
      question: record.title,
      post: { ...post, text: redact(post.text, env) },
      author: author && this.#listener(author),
      listeners: [...agents.values()].filter(hears).map((agent) => this.#listener(agent)),
    });
    addToLedger(record.id, ledger);
    if (!entry) return undefined;
    addToBoard(record.id, entry);
    this.#remember(entry);
    const { note } = entry;
    if (!note) return undefined;
    for (const id of note.to) this.#send(note, id);
    const { id, run, from, kind, text, replaces, disputes } = note;
    addEvent({ type: 'note', run, id, from, kind, text, replaces, disputes });
    if (disputes !== null) this.#onChange();
    return note;
  }

  #remember(entry: BoardEntry): void {
    this.#seen.set(entry.key, entry.note);
    this.notes.add(entry);
  }

  #send(note: Note, agent: number): void {
    this.#run.send(agent, { id: `note-${note.id}`, note });
  }
}
