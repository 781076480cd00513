// What the dashboard reads of the selected agent. Only the rows in view are ever laid out.

import { withDiffs } from '../../api/diff.ts';
import { viewWithReport } from '../../api/results.ts';
import { type AgentRecord, isChanging, isFinished } from '../../store/agent.ts';
import { Board, type BoardEntry, boardReader } from '../../store/board.ts';
import type { RunRecord, RunWithAgents } from '../../store/run.ts';
import type { LogReader } from '../../util/json-lines.ts';
import { readDiffUpTo } from '../../workspace/patch/patch-files.ts';
import { describeAgent } from '../widgets/agent-text.ts';
import { wrap } from '../widgets/cells.ts';
import { diffLine } from '../widgets/diff-text.ts';
import type { Paint } from '../widgets/style.ts';
import { flashMs, type Traffic, trafficOf } from '../widgets/traffic.ts';
import { TranscriptRows } from '../widgets/transcript-rows.ts';
import { hiveView } from './hive-view.ts';
import type { Tab } from './layout.ts';

const diffBytes = 4 << 20;
const diffEveryMs = 1000;
/** In a large repository, reading changes takes at most a tenth of the time. */
const restPerRead = 9;
const rowsFollowed = 2000;
const floodBytes = 1 << 16;

/** Remembers one value, for as long as its key stays the same. */
function memoizeLast<T>(): (key: unknown[], make: () => T) => T {
  let last: { key: unknown[]; value: T } | undefined;
  return (key, make) => {
    if (!last || key.some((part, index) => part !== last?.key[index])) last = { key, value: make() };
    return last.value;
  };
}

function diffLines(run: RunRecord, agent: AgentRecord): Promise<string[]> {
  return withDiffs({ run, agents: [agent], whole: false }, async ([diff]) => {
    if (!diff) return [isFinished(agent) ? 'It has no patch.' : 'It has changed nothing so far.'];
    const { text, whole } = await readDiffUpTo(diff.open(), diffBytes);
    return [...text.trimEnd().split('\n'), ...(whole ? [] : [`… \`mu diff ${agent.id}\` prints the rest.`])];
  });
}

export class Details {
  /** How far the view is scrolled: down from the top of a report or diff, up from the end of a transcript or board. */
  #scrolled = 0;
  #pageRows = 1;
  #rereads = 0;
  readonly #paint: Paint;
  readonly #onLoad: () => void;
  readonly #subject = memoizeLast<unknown>();
  readonly #transcript = memoizeLast<TranscriptRows>();
  readonly #diff = memoizeLast<{ lines: string[]; isDue: boolean }>();
  readonly #report = memoizeLast<string[]>();
  readonly #wrapped = memoizeLast<{ rows: string[]; taken: number }>();
  readonly #board = memoizeLast<{ board: Board; reader: LogReader<BoardEntry> }>();
  readonly #traffic = memoizeLast<Traffic>();
  flashesUntil = 0;

  constructor(paint: Paint, onLoad: () => void) {
    this.#paint = paint;
    this.#onLoad = onLoad;
  }

  /** Scrolls down by `pages`, or up if that is negative. */
  scroll(tab: Tab, pages: number): void {
    const sign = tab === 'transcript' || tab === 'hive' ? -1 : 1;
    this.#scrolled = Math.max(0, this.#scrolled + sign * pages * this.#pageRows);
  }

  /** Drops what was read, after a change that no record shows, such as an applied patch. */
  reread(): void {
    this.#rereads++;
  }

  rows(tab: Tab, agent: AgentRecord, workflow: RunWithAgents, width: number, height: number, now: number): string[] {
    this.#subject([tab, agent.id], () => {
      this.#scrolled = 0;
      this.reread();
    });
    this.#pageRows = tab === 'hive' ? 2 : Math.max(1, height - 1);
    if (tab === 'hive') return this.hive(workflow, width, height, now, true);
    if (tab === 'transcript') return this.#transcriptRows(agent, width, height);
    if (tab === 'diff')
      return this.#fromTop(this.#diffOf(workflow.run, agent), (line) => diffLine(line, this.#paint), width, height);
    const lines = this.#report([agent, this.#rereads], () =>
      describeAgent(viewWithReport(agent), this.#paint).split('\n'),
    );
    return this.#fromTop(lines, (line) => line, width, height);
  }

  hive({ run, agents }: RunWithAgents, width: number, height: number, now: number, isTab = false): string[] {
    const { board, reader } = this.#board([run.id], () => ({ board: new Board(), reader: boardReader(run.id) }));
    for (const entry of reader.read()) board.add(entry);
    const { members, links } = this.#traffic([board, board.notes.length, agents.length], () =>
      trafficOf(agents, board.notes),
    );
    const fresh = members.map(({ name, agent }) => ({ name, agent: agents.find(({ id }) => id === agent?.id) }));
    this.flashesUntil = Math.max(0, ...links.map(({ lastAt }) => lastAt + flashMs));
    if (isTab) this.#scrolled = Math.max(0, Math.min(this.#scrolled, board.notes.length - 1));
    const hive = { traffic: { members: fresh, links }, board, skipped: isTab ? this.#scrolled : 0, listsBees: isTab };
    return hiveView(hive, width, height, now, this.#paint);
  }

  #transcriptRows(agent: AgentRecord, width: number, height: number): string[] {
    const open = (): TranscriptRows =>
      this.#transcript([agent.id, width, this.#rereads], () => new TranscriptRows(agent, width, this.#paint));
    // While the view follows the end, rows that have scrolled away, or would at once, are dropped.
    if (this.#scrolled === 0 && (open().rows.length > rowsFollowed || open().unreadBytes > floodBytes)) this.reread();
    const transcript = open();
    const added = transcript.readNew();
    if (this.#scrolled > 0) this.#scrolled += added;
    transcript.readBack(this.#scrolled + height);
    const { rows, partial } = transcript;
    this.#scrolled = Math.max(0, Math.min(this.#scrolled, rows.length + 1 - height));
    if (this.#scrolled === 0) return [...rows.slice(-height), ...(partial ? [partial] : [])].slice(-height);
    const end = rows.length - this.#scrolled;
    return [
      ...rows.slice(end + 1 - height, end),
      this.#paint('inverse', ` ↓ ${this.#scrolled} more rows; End follows `),
    ];
  }

  /** A working agent's changes are read again and again, for as long as they are in view. */
  #diffOf(run: RunRecord, agent: AgentRecord): string[] {
    const { id, patch, to, finishedAt } = agent;
    const diff = this.#diff([id, patch === null, to, finishedAt, isChanging(agent)], () => ({
      lines: [''],
      isDue: true,
    }));
    if (!diff.isDue) return diff.lines;
    diff.isDue = false;
    const began = performance.now();
    const again = (): void => {
      diff.isDue = true;
      this.#onLoad();
    };
    diffLines(run, agent)
      .catch((error: Error) => [error.message])
      .then((lines) => {
        diff.lines = lines;
        this.#onLoad();
        if (isChanging(agent))
          setTimeout(again, Math.max(diffEveryMs, restPerRead * (performance.now() - began))).unref();
      });
    return diff.lines;
  }

  #fromTop(lines: string[], format: (line: string) => string, width: number, height: number): string[] {
    const wrapped = this.#wrapped([lines, width], () => ({ rows: [], taken: 0 }));
    while (wrapped.rows.length < this.#scrolled + height && wrapped.taken < lines.length)
      for (const row of wrap(format(lines[wrapped.taken++] ?? ''), width)) wrapped.rows.push(row);
    this.#scrolled = Math.max(0, Math.min(this.#scrolled, wrapped.rows.length - height));
    return wrapped.rows.slice(this.#scrolled, this.#scrolled + height);
  }
}
