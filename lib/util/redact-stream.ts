import { findCredentials, hideSpans } from './redact.ts';
import { Timer } from './timer.ts';

/** Enough for the label that marks what follows as a credential, such as `Authorization: Bearer`. */
const contextLength = 300;
const longestCredential = 8192;
const patienceMs = 500;

/** Redacts text that arrives in pieces, which may cut a credential in two. */
export class RedactingStream {
  readonly #secrets: string[];
  readonly #emit: (text: string) => void;
  readonly #timer = new Timer();
  /** The end of what has been passed on, as it was before redaction. */
  #context = '';
  #held = '';

  constructor(secrets: string[], emit: (text: string) => void) {
    this.#secrets = secrets;
    this.#emit = emit;
  }

  /** Passes the text on at once, but for a last word that may be the start of a credential. */
  push(text: string): void {
    const pending = this.#held + text;
    const wordStart = Math.max(...[' ', '\n', '\r'].map((space) => pending.lastIndexOf(space))) + 1;
    const word = pending.slice(wordStart);
    const isOrdinary = /^(\p{L}{0,12}[.,;:!?]?|.*[^\0-\x7f])$/u.test(word.slice(-40));
    const beginsSecret = word !== '' && this.#secrets.some((secret) => secret.startsWith(word));
    const holds = (!isOrdinary || beginsSecret) && word.length < longestCredential;
    this.#held = holds ? word : '';
    if (holds) this.#timer.set(patienceMs, () => this.flush());
    this.#pass(holds ? pending.slice(0, wordStart) : pending);
  }

  flush(): void {
    const held = this.#held;
    this.#held = '';
    this.#timer.clear();
    this.#pass(held);
  }

  #pass(text: string): void {
    if (!text) return;
    const from = this.#context.length;
    const whole = this.#context + text;
    const spans = findCredentials(whole, this.#secrets);
    // A private key runs over many lines, and is known only by its first.
    const open = spans.find(([, end]) => end > whole.length - contextLength)?.[0] ?? whole.length;
    this.#context = whole.slice(Math.max(0, open - contextLength)).slice(-longestCredential);
    this.#emit(hideSpans(whole, spans, from));
  }
}
