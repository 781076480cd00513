// The permanent part of a chat: what was said and done, laid out for any width.

import type { ToolEvent } from '../../backends/session.ts';
import type { AgentRecord } from '../../store/agent.ts';
import type { TranscriptEvent } from '../../store/transcript.ts';
import { editLines } from '../../util/edit-lines.ts';
import { clip, oneLine, plain, visible } from '../../util/plain.ts';
import { previewLines, subagentLine } from '../widgets/agent-text.ts';
import { cut, hanging, wrap } from '../widgets/cells.ts';
import { diffLine } from '../widgets/diff-text.ts';
import { markdownRows } from '../widgets/markdown.ts';
import { MarkdownStream } from '../widgets/markdown-stream.ts';
import { describeReview } from '../widgets/review-text.ts';
import { type Paint, paintFor } from '../widgets/style.ts';
import type { Milestone } from './follow.ts';

export const paint: Paint = paintFor(process.stdout);

/** One piece of the log, with the blank row above it if it has one. */
export type Entry = (width: number) => string[];

const outputLines = 4;
const messageLength = 4000;
/** Their sub-agents' own lines say what these did. */
const startingTools = /^(mu-subagents[:_] ?)?(create_subagent|delegate|hive)$/;

export const marked = (mark: string, text: string, width: number): string[] =>
  hanging(`${mark} `, wrap(text, Math.max(1, width - 2)));

const userRows = (text: string, width: number): string[] =>
  marked(paint('cyan', '›'), paint('bold', clip(plain(text), messageLength)), width);

function toolDetail({ kind, status, output = '', diffs = [] }: ToolEvent): string[] {
  const printed = kind === 'execute' || status === 'failed' ? plain(output).split('\n') : [];
  const lines = printed.filter((line) => line.trim() && !line.startsWith('```'));
  const earlier = lines.length > outputLines ? [`… ${lines.length - outputLines} earlier lines`] : [];
  const excerpt = [...earlier, ...lines.slice(-outputLines)].map((line) => paint('dim', clip(line, 400)));
  return [...diffs.flatMap(editLines).map((line) => diffLine(line, paint)), ...excerpt];
}

/** An envelope is for the primary. Nobody else can write its tags, so they say what it held. */
function wakeText(text: string): string | undefined {
  const results = [...text.matchAll(/^<(?:subagent|hive|review)_result id="(\w+)"/gm)];
  const ids = results.map(([, id = '']) => id.replace(/^\d/, '#$&')).join(', ');
  if (ids) return `The primary got the ${results.length > 1 ? 'reports' : 'report'} of ${ids}.`;
  return /^<subagent_progress/m.test(text) ? 'The primary was told how its sub-agents are getting on.' : undefined;
}

export class ChatLog {
  /** The screen takes them out. */
  readonly entries: Entry[] = [];
  readonly #stream = new MarkdownStream((tokens, joins) =>
    this.#add((width) => hanging('  ', markdownRows(tokens, width - 2, paint)), joins),
  );
  #afterStep = false;
  #spelledOut = '';

  /** The block that the primary is still writing. */
  open(): Entry {
    const { tokens, joins } = this.#stream.open();
    return (width) => {
      const rows = hanging('  ', markdownRows(tokens, width - 2, paint));
      return joins || rows.length === 0 ? rows : ['', ...rows];
    };
  }

  endMessage(): void {
    this.#stream.end();
  }

  /** A word from mu to the user. */
  tell(text: string, mark = ' '): void {
    this.#add((width) => marked(mark, text, width));
  }

  warn(text: string): void {
    this.tell(paint('red', plain(text)), paint('red', '✗'));
  }

  echo(text: string): void {
    this.#add((width) => userRows(text, width));
  }

  announce(news: Milestone): void {
    if ('review' in news)
      return this.tell(`${paint('bold', 'Review')}\n${describeReview(news.review, paint)}`, paint('cyan', '◆'));
    const { agent, kind } = news;
    const cause = agent.state === 'failed' && agent.detail ? [paint('red', oneLine(agent.detail, 400))] : [];
    this.step(paint('cyan', '◆'), [subagentLine(agent, kind, paint), ...cause].join('\n'));
  }

  /** Writes a question out, once. */
  spellOut({ question }: AgentRecord): void {
    if (!question || question.id === this.#spelledOut) return;
    this.#spelledOut = question.id;
    this.tell([visible(question.title), ...previewLines(question, paint)].join('\n'), paint('yellow', '?'));
  }

  /** Steps that follow each other have no blank row between them. */
  step(mark: string, text: string, detail: string[] = []): void {
    const below = (width: number): string[] => detail.map((line) => cut(`    ${line}`, width));
    this.#add((width) => [...marked(mark, text, width), ...below(width)], this.#afterStep);
    this.#afterStep = true;
  }

  /** Takes in the primary's transcript. */
  take(event: TranscriptEvent): void {
    if (event.type === 'text') return this.#stream.push(event.text);
    if (['tool', 'heard', 'state'].includes(event.type)) this.endMessage();
    switch (event.type) {
      case 'heard': {
        if (event.source === 'person') return this.echo(event.text);
        const text = wakeText(event.text);
        return void (text && this.step(paint('dim', '↳'), paint('dim', text)));
      }
      case 'tool': {
        const failed = event.status === 'failed';
        if (event.status === 'running' || (!failed && startingTools.test(event.title))) return;
        return this.step(failed ? paint('red', '✗') : paint('green', '✓'), oneLine(event.title), toolDetail(event));
      }
      case 'notice':
        return this.step(paint('yellow', '!'), paint('yellow', oneLine(event.text, 400)));
      case 'state':
        if (event.state === 'cancelled') this.step(paint('yellow', '■'), paint('yellow', 'Interrupted.'));
        if (event.state === 'failed') this.warn(`The primary agent failed (${event.reason}). ${event.detail ?? ''}`);
    }
  }

  #add(rows: Entry, joins = false): void {
    this.#afterStep = false;
    this.entries.push((width) => {
      const own = rows(width);
      return joins || own.length === 0 ? own : ['', ...own];
    });
  }
}
