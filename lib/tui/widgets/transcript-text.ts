import type { TranscriptEvent } from '../../store/transcript.ts';
import { editLines } from '../../util/edit-lines.ts';
import { oneLine, plain, visible } from '../../util/plain.ts';
import { stateText, stateTones } from './agent-text.ts';
import { diffLine } from './diff-text.ts';
import { indented, type Paint } from './style.ts';

const excerptLines = 12;

function excerpt(text: string, paint: Paint): string {
  const lines = plain(text)
    .trim()
    .replace(/^```\w*\n(.*?)\n?```$/s, '$1')
    .split('\n');
  const more = lines.length > excerptLines ? [`… ${lines.length - excerptLines} more lines`] : [];
  return [...lines.slice(0, excerptLines), ...more].map((line) => paint('dim', `  ${line}`)).join('\n');
}

/** Turns a transcript into running text. Streamed words join up, and all else gets lines of its own. */
export class TranscriptText {
  readonly #paint: Paint;
  readonly #runningTools = new Map<string, string>();
  #streaming: string | undefined;
  #atLineStart = true;

  constructor(paint: Paint) {
    this.#paint = paint;
  }

  render(event: TranscriptEvent): string {
    const streams = event.type === 'text' || event.type === 'thought' || event.type === 'output';
    const text = streams ? plain(event.text) : this.#block(event);
    if (!text) return '';
    const opening = this.#streaming === event.type ? '' : this.endLine();
    this.#streaming = streams ? event.type : undefined;
    this.#atLineStart = !streams || text.endsWith('\n');
    return opening + (event.type === 'thought' ? this.#paint('dim', text) : text) + (streams ? '' : '\n');
  }

  endLine(): string {
    const ending = this.#atLineStart ? '' : '\n';
    this.#atLineStart = true;
    return ending;
  }

  #block(event: TranscriptEvent): string {
    const paint = this.#paint;
    switch (event.type) {
      case 'state':
        return paint(stateTones[event.state], `[${stateText(event)}]${event.detail ? ` ${plain(event.detail)}` : ''}`);
      case 'heard':
        return `${paint('cyan', `← ${event.source === 'note' ? `note from ${oneLine(event.from ?? '')}` : event.source}`)}\n${indented(plain(event.text).trim())}`;
      case 'tool':
        return event.isDraft ? '' : this.#tool(event);
      case 'permission':
        return paint(
          'yellow',
          `? ${event.answer}: ${visible(event.title)}${event.why ? ` (${oneLine(event.why, 400)})` : ''}`,
        );
      case 'command': {
        const { command, variant, purpose, exitCode, output } = event;
        const heading = `$ ${oneLine(command)} (${purpose}${variant ? ` ${oneLine(variant)}` : ''}, exit ${exitCode})`;
        return `${paint(exitCode === 0 ? 'green' : 'red', heading)}\n${indented(plain(output))}`.trimEnd();
      }
      case 'retry':
      case 'notice':
        return paint('yellow', `! ${oneLine(event.text, 400)}`);
      default:
        return '';
    }
  }

  #tool({ id, title, status, output, diffs = [] }: TranscriptEvent & { type: 'tool' }): string {
    const paint = this.#paint;
    const isNew = this.#runningTools.get(id) !== title;
    if (status === 'running') this.#runningTools.set(id, title);
    else this.#runningTools.delete(id);
    const lines = [
      isNew && paint('bold', `→ ${oneLine(title, 400)}`),
      ...diffs.flatMap((diff) => editLines(diff).map((line) => `  ${diffLine(line, paint)}`)),
      output?.trim() && excerpt(output, paint),
      status === 'failed' && paint('red', '  failed'),
    ];
    return lines.filter(Boolean).join('\n');
  }
}
