import type { AgentRef } from '../../store/paths.ts';
import { type TranscriptEntry, transcriptBytes, transcriptReader } from '../../store/transcript.ts';
import type { LogReader } from '../../util/json-lines.ts';
import { wrap } from './cells.ts';
import type { Paint } from './style.ts';
import { TranscriptText } from './transcript-text.ts';

const firstTailBytes = 1 << 14;

/** The end of an agent's transcript, in rows of one width. Its cost does not grow with the transcript. */
export class TranscriptRows {
  /** The complete rows. The caller may remove those that it has printed. */
  rows: string[] = [];
  /** The last row, which streamed words are still being added to. */
  partial = '';
  readonly #agent: AgentRef;
  readonly #width: number;
  readonly #paint: Paint;
  #text!: TranscriptText;
  #reader!: LogReader<TranscriptEntry>;
  #tailBytes = 0;
  #readBytes = 0;

  constructor(agent: AgentRef, width: number, paint: Paint) {
    this.#agent = agent;
    this.#width = width;
    this.#paint = paint;
    this.#startOver(firstTailBytes);
  }

  get unreadBytes(): number {
    return transcriptBytes(this.#agent) - this.#readBytes;
  }

  /** Reads the new entries, and gives the number of rows that they added. */
  readNew(): number {
    this.#readBytes = transcriptBytes(this.#agent);
    const text = Array.from(this.#reader.read(), (entry) => this.#text.render(entry)).join('');
    if (!text) return 0;
    const rows = wrap(this.partial + text, this.#width);
    this.partial = rows.pop() ?? '';
    for (const row of rows) this.rows.push(row);
    return rows.length;
  }

  /** Reads further back until there are `count` rows, or the transcript's start is reached. */
  readBack(count: number): void {
    while (this.rows.length < count && this.#tailBytes < this.#readBytes) this.#startOver(this.#tailBytes * 4);
  }

  #startOver(tailBytes: number): void {
    this.#tailBytes = tailBytes;
    this.#reader = transcriptReader(this.#agent, tailBytes);
    this.#text = new TranscriptText(this.#paint);
    [this.rows, this.partial] = [[], ''];
    this.readNew();
  }
}
