// What the user is typing, and which question it may answer.
import type { AgentRecord } from '../../store/agent.ts';
import { addToHistory, readHistory } from '../../store/history.ts';
import type { Key } from '../terminal/keys.ts';
import { cleared, type Editor, edit, newEditor, textOf } from '../widgets/line-editor.ts';

/** Nobody reads a question in less time, so a line that is begun sooner is no answer to it. */
const readingMs = 400;

export class ChatInput {
  editor: Editor;
  /** The agent whose question was on the screen when this line was begun. Only that one can be answered by it. */
  addressee: AgentRecord | undefined;
  readonly #project: string;
  #shown: { agent: AgentRecord; since: number; isOpen: boolean } | undefined;

  constructor(project: string) {
    this.#project = project;
    this.editor = newEditor(readHistory(project));
  }

  get text(): string {
    return textOf(this.editor);
  }

  /** Picks the question to show. One stays until it is answered, whatever else is asked meanwhile. */
  showQuestion(asking: AgentRecord[], now: number): { agent: AgentRecord; isOpen: boolean } | undefined {
    const same = asking.find(({ question }) => question?.id === this.#shown?.agent.question?.id);
    const [agent, since] = same ? [same, this.#shown?.since ?? now] : [asking[0], now];
    this.#shown = agent && { agent, since, isOpen: now - since >= readingMs };
    return this.#shown;
  }

  press(key: Key): void {
    const isTyped = key.text !== '' && key.name !== 'paste';
    if (!this.text) this.addressee = isTyped && this.#shown?.isOpen ? this.#shown.agent : undefined;
    const { history } = this.editor;
    this.editor = edit(this.editor, key);
    if (this.editor.history !== history) this.addressee = undefined;
  }

  replace(text: string): void {
    this.editor = { ...this.editor, before: text, after: '' };
    this.addressee = undefined;
  }

  /** Empties the input. Up brings the text back, in later sessions too if it is `stored`. */
  clear({ stored }: { stored: boolean }): void {
    if (stored) addToHistory(this.#project, this.text);
    this.editor = cleared(this.editor);
    // The next of several lines that were typed ahead is no answer either.
    this.#shown = undefined;
  }
}
