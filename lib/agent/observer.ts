import { relative } from 'node:path';
import type { BackendEvent } from '../backends/session.ts';
import { addToOutbox, passPostsOn } from '../store/mail.ts';
import type { TranscriptEvent } from '../store/transcript.ts';
import { lastLine, oneLine } from '../util/plain.ts';
import { IgnoredEdits } from './ignored-edits.ts';
import type { Journal } from './journal.ts';
import { Report } from './report.ts';
import { Speech } from './speech.ts';

const recentLength = 600;
const touchedKept = 20;

/** Takes in all that an agent says and does: for its transcript, its report, the board and the progress rows. */
export class Observer {
  readonly report = new Report();
  readonly ignoredEdits = new IgnoredEdits();
  readonly speech: Speech | undefined;
  /** Whether a tool has edited a file: all there is to go by outside a repository. */
  sawEdit = false;
  readonly #journal: Journal;

  constructor(journal: Journal, bee: boolean, nudge: () => void) {
    this.#journal = journal;
    this.speech = bee ? new Speech((post) => addToOutbox(journal.record, post), nudge) : undefined;
  }

  log(event: TranscriptEvent): void {
    this.#journal.log(event);
    this.report.observe(event);
    this.ignoredEdits.observe(event);
  }

  observe(event: BackendEvent): void {
    const journal = this.#journal;
    const { record } = journal;
    if (event.type === 'notice') return journal.notice(event.text);
    this.log(event);
    if (event.type === 'text' || event.type === 'output') {
      const recent = (record.recent + event.text.slice(-recentLength)).slice(-recentLength);
      journal.glance({ recent, activity: lastLine(recent) || record.activity });
    } else if (event.type === 'tool') {
      const paths = event.paths.map((path) => relative(record.cwd ?? '/', path));
      const touched = [...new Set([...record.touched, ...paths])].slice(-touchedKept);
      if (record.runner && event.status !== 'running') passPostsOn(record.runner, record);
      this.sawEdit ||= event.kind === 'edit' && event.status === 'completed';
      journal.glance({ activity: oneLine(event.title), touched });
    } else if (event.type === 'thought') journal.glance({ activity: 'thinking' });
    else if (event.type === 'retry') journal.glance({ activity: oneLine(event.text) });
    else if (event.type === 'usage') journal.glance({ usage: { tokens: event.tokens, costUsd: event.costUsd } });
    else if (event.type === 'quota')
      journal.glance({ quota: { percentLeft: event.percentLeft, resetsAt: event.resetsAt } });
    this.speech?.observe(event);
  }
}
