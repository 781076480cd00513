import type { Behaviour } from '../preset-schema.ts';
import type { BackendEvent } from '../session.ts';

const maxRecap = 8000;

/** The texts that the model would lose if its turn were cut short now, kept to say them with the next prompt. */
export class Reminders {
  readonly #erases: Behaviour['cancelErases'];
  #pending: string[] = [];
  /** No agent says when the model has read a steering text: it has once it goes on after a later tool result. */
  #unread: { text: string; isQueuedForModel: boolean }[] = [];
  #prompts: string[] = [];
  #recap = '';

  constructor(erases: Behaviour['cancelErases']) {
    this.#erases = erases;
  }

  add(text: string): void {
    if (!this.#pending.includes(text)) this.#pending.push(text);
  }

  /** The text of the next prompt. */
  compose(texts: string[]): string {
    const text = [...new Set([...this.#pending.splice(0), ...texts])].join('\n\n');
    if (this.#erases === 'turn') this.#prompts.push(text);
    return text;
  }

  steered(text: string): void {
    if (this.#erases !== 'nothing') this.#unread.push({ text, isQueuedForModel: false });
  }

  observe(event: BackendEvent): void {
    if (event.type === 'tool' && event.status !== 'running') {
      for (const steer of this.#unread) steer.isQueuedForModel ||= event.status === 'completed';
      this.#addToRecap(`\n[${event.kind}: ${event.title}]\n`);
    } else if (event.type === 'text' || event.type === 'thought' || event.type === 'tool') {
      this.#unread = this.#unread.filter((steer) => !steer.isQueuedForModel);
      if (event.type === 'text') this.#addToRecap(event.text);
    }
  }

  /** The agent stopped without reading on, but kept its history. */
  interrupted(): void {
    for (const { text } of this.#unread.splice(0)) this.add(text);
  }

  endTurn(wasCutShort: boolean): void {
    const prompts = this.#prompts.splice(0).join('\n\n');
    if (wasCutShort && prompts) {
      const done = this.#recap && `\n\nWhat you had said and done by then (changes to files remain):\n${this.#recap}`;
      this.add(`Your last turn was interrupted. It began with:\n${prompts}${done}\n\nThe new message follows.`);
    }
    if (wasCutShort) this.interrupted();
    this.#unread = [];
    this.#recap = '';
  }

  #addToRecap(text: string): void {
    if (this.#erases === 'turn') this.#recap = (this.#recap + text).slice(-maxRecap);
  }
}
