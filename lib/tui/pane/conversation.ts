import { resumeAgent, sendMessage } from '../../api/control.ts';
import { answerByLine, answerChoices } from '../../api/typed-answer.ts';
import { type AgentRecord, elapsedMs, isFinished } from '../../store/agent.ts';
import { formatDuration } from '../../util/duration.ts';
import { messageOf } from '../../util/errors.ts';
import { oneLine, visible } from '../../util/plain.ts';
import { Frames } from '../terminal/frames.ts';
import { type Key, readKeys } from '../terminal/keys.ts';
import { LiveRegion } from '../terminal/live-region.ts';
import { terminalSize } from '../terminal/size.ts';
import { modelText, previewLines, stateText, stateTones, usageText } from '../widgets/agent-text.ts';
import { rule, wrap } from '../widgets/cells.ts';
import { cleared, edit, editorRows, newEditor, textOf } from '../widgets/line-editor.ts';
import { stateSign } from '../widgets/progress-rows.ts';
import { dotted, type Paint, paintFor } from '../widgets/style.ts';
import { TranscriptRows } from '../widgets/transcript-rows.ts';
import { clearScreen, type PaneHost, type PaneView } from './view.ts';

const { stdout } = process;
const paint = paintFor(stdout);
const rowsReplayed = 500;

function statusRow(agent: AgentRecord, width: number, now: number, paint: Paint): string {
  const elapsed = elapsedMs(agent, now);
  const state = paint(stateTones[agent.state], `${stateSign(agent, now)} ${stateText(agent)}`);
  return rule(
    dotted(state, elapsed !== null && formatDuration(elapsed), modelText(agent), usageText(agent.usage)),
    width,
    paint,
  );
}

function hint(agent: AgentRecord): string {
  if (agent.question) return 'type y, a or n, then Enter';
  if (!isFinished(agent)) return 'type to steer it';
  return agent.retained ? 'type to resume it; Ctrl-D closes' : 'Ctrl-D closes';
}

/** An agent's transcript in the scrollback, above an input that steers it and answers its questions. */
export class Conversation implements PaneView {
  readonly #host: PaneHost;
  readonly #frames: Frames;
  readonly #stopKeys = readKeys((key) => this.#onKey(key));
  #region = new LiveRegion(stdout);
  #agent: AgentRecord;
  /** The record that is on the screen: an answer is to the question that was seen. */
  #shown: AgentRecord;
  #transcript: TranscriptRows;
  #editor = newEditor();
  #problem = '';

  constructor(agent: AgentRecord, host: PaneHost) {
    this.#agent = this.#shown = agent;
    this.#host = host;
    this.#transcript = this.#replay();
    this.#frames = new Frames((now) => this.#draw(now), host.fail);
    stdout.on('resize', this.#onResize);
  }

  update(agent: AgentRecord): void {
    this.#agent = agent;
    this.#frames.request();
  }

  close(): void {
    this.#frames.stop();
    stdout.off('resize', this.#onResize);
    this.#transcript.pull();
    const { rows, partial } = this.#transcript;
    this.#region.draw(partial ? [...rows, partial] : rows, []);
    this.#stopKeys();
  }

  #replay(): TranscriptRows {
    const transcript = new TranscriptRows(this.#agent, terminalSize().width, paint);
    transcript.reachBack(rowsReplayed);
    return transcript;
  }

  /** Rows were broken for the old width, so they are printed anew. */
  readonly #onResize = (): void => {
    stdout.write(clearScreen(this.#host));
    this.#region = new LiveRegion(stdout);
    this.#transcript = this.#replay();
    this.#frames.request();
  };

  #draw(now: number): boolean {
    const [agent, transcript, width] = [this.#agent, this.#transcript, terminalSize().width];
    this.#shown = agent;
    transcript.pull();
    const asked = agent.question
      ? [
          ...previewLines(agent.question, paint),
          paint('bold', visible(agent.question.title)),
          paint('yellow', answerChoices),
        ]
      : [];
    const above = [
      ...(transcript.partial ? [transcript.partial] : []),
      statusRow(agent, width, now, paint),
      ...[...asked, ...(this.#problem ? [paint('red', this.#problem)] : [])].flatMap((text) => wrap(text, width)),
    ];
    const { rows, cursor } = editorRows(this.#editor, `${paint('cyan', '›')} `, width, Math.ceil(stdout.rows / 3) || 1);
    const input = textOf(this.#editor) ? rows : [rows[0] + paint('dim', hint(agent))];
    this.#region.draw(transcript.rows.splice(0), [...above, ...input], { ...cursor, row: cursor.row + above.length });
    return agent.state === 'starting' || agent.state === 'running';
  }

  #onKey(key: Key): void {
    const text = textOf(this.#editor).trim();
    const leaving = textOf(this.#editor) ? ['ctrl-]'] : ['ctrl-]', 'ctrl-c', 'ctrl-d'];
    if (leaving.includes(key.name)) return this.#host.leave();
    this.#problem = '';
    this.#editor = key.name === 'enter' || key.name === 'ctrl-c' ? cleared(this.#editor) : edit(this.#editor, key);
    if (key.name === 'enter' && text)
      this.#submit(text).catch((error: unknown) => {
        this.#problem = oneLine(messageOf(error), 400);
        this.#frames.request();
      });
    this.#frames.request();
  }

  async #submit(text: string): Promise<unknown> {
    const agent = this.#shown;
    const answered = agent.question && answerByLine(agent, text);
    return answered ?? (isFinished(agent) ? resumeAgent(agent, text, true) : sendMessage(agent, text));
  }
}
