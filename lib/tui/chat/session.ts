// The interactive chat: keys and changes come in, and frames go out.
import { spawnSync } from 'node:child_process';
import manifest from '../../../package.json' with { type: 'json' };
import type { ChatClient } from '../../api/chat.ts';
import { answerByLine } from '../../api/typed-answer.ts';
import type { AgentRecord } from '../../store/agent.ts';
import { primaryId } from '../../store/chat.ts';
import { messageOf } from '../../util/errors.ts';
import { oneLine } from '../../util/plain.ts';
import { Frames } from '../terminal/frames.ts';
import { type Key, readKeys } from '../terminal/keys.ts';
import { terminalSize } from '../terminal/size.ts';
import { dotted } from '../widgets/style.ts';
import { type CommandHost, commandsLike, parseCommand, runCommand } from './commands.ts';
import type { Milestone } from './follow.ts';
import { ChatInput } from './input.ts';
import { paint } from './log.ts';
import { ChatModel } from './model.ts';
import type { Screen } from './screens.ts';
import { footOf } from './view.ts';

export interface SessionHost {
  quit(): void;
  fail(error: unknown): void;
}

export class ChatSession implements CommandHost {
  readonly client: ChatClient;
  readonly model: ChatModel;
  readonly quit: () => void;
  readonly #screen: Screen;
  readonly #input: ChatInput;
  readonly #frames: Frames;
  #stopKeys = readKeys((key) => this.#onKey(key));

  constructor(client: ChatClient, screen: Screen, { quit, fail }: SessionHost) {
    [this.client, this.#screen, this.quit] = [client, screen, quit];
    this.model = new ChatModel(client.run);
    const { project } = this.model.run;
    this.#input = new ChatInput(project);
    this.#frames = new Frames((now) => this.#draw(now), fail);
    this.model.log.tell(
      `${paint('bold', 'mu')} ${paint('dim', dotted(manifest.version, oneLine(project), client.run))}`,
    );
    process.stdout.on('resize', this.#frames.request);
  }

  update(...news: [ChatModel['runs'], Milestone[]]): void {
    const { model } = this;
    const wasUnheard = model.sent.length > 0;
    model.update(...news);
    // A message that was on its way at the Ctrl-C has only now begun its turn.
    if (model.cancelling && wasUnheard && model.sent.length === 0) this.#attempt(() => this.client.interrupt());
    if (model.busySince === undefined) this.#attempt(() => this.sendQueued());
    this.#frames.request();
  }

  async sendQueued(): Promise<void> {
    const { model } = this;
    const text = model.queued.splice(0).join('\n\n');
    if (!text) return;
    model.sent.push(text);
    model.busySince = Date.now();
    try {
      await this.client.say(text);
    } catch (error) {
      model.sent.pop();
      model.busySince = undefined;
      throw error;
    }
  }

  showRoster(): void {
    this.#stepAside(() =>
      spawnSync(process.execPath, [process.argv[1] ?? '', 'dash', this.client.run], { stdio: 'inherit' }),
    );
  }

  close(): void {
    this.#frames.stop();
    process.stdout.off('resize', this.#frames.request);
    this.model.log.endMessage();
    this.#release();
  }

  #release(): void {
    this.#screen.release(this.model.log.entries.splice(0));
    this.#stopKeys();
  }

  /** Lends the terminal to something else for as long as `use` blocks. */
  #stepAside(use: () => unknown): void {
    this.#release();
    use();
    this.#stopKeys = readKeys((key) => this.#onKey(key));
  }

  #draw(now: number): boolean {
    const { width, height } = terminalSize();
    const open = this.model.log.open();
    const foot = footOf(this.model, this.#input, width, height, now);
    this.#screen.draw(this.model.log.entries.splice(0), open, foot);
    return foot.moves;
  }

  /** What goes wrong with one action is shown, and the chat goes on. */
  #attempt(action: () => Promise<unknown>): void {
    action()
      .catch((error: unknown) => this.model.log.warn(messageOf(error)))
      .finally(this.#frames.request);
  }

  #onKey(key: Key): void {
    const input = this.#input;
    const [completion] = commandsLike(input.text);
    if (key.name === 'enter') this.#attempt(() => this.#submit());
    else if (key.name === 'ctrl-c') this.#onInterrupt();
    else if (key.name === 'ctrl-d' && !input.text && !this.model.isInTurn) this.quit();
    else if (key.name === 'ctrl-z') this.#stepAside(() => process.kill(0, 'SIGTSTP'));
    else if (key.name === 'tab' && completion) input.replace(`${completion.name} `);
    else if (key.name === 'pageup' || key.name === 'pagedown') this.#screen.scroll?.(key.name === 'pageup' ? 1 : -1);
    else input.press(key);
    this.#frames.request();
  }

  #onInterrupt(): void {
    const { model } = this;
    if (this.#input.text) return this.#input.clear({ stored: false });
    if (!model.isInTurn || model.cancelling) return this.quit();
    model.cancelling = model.busySince !== undefined;
    // Sent now, a queued message would start the work again.
    this.#input.replace(model.queued.splice(0).join('\n\n'));
    this.#attempt(() => this.client.interrupt());
  }

  async #submit(): Promise<void> {
    const [input, { model }] = [this.#input, this];
    const { addressee } = input;
    const line = input.text.trim();
    if (!line) return;
    this.#screen.scroll?.(Number.NEGATIVE_INFINITY);
    const answering = addressee && answerByLine(addressee, line);
    if (answering) return this.#showAnswer(addressee, line, answering);
    input.clear({ stored: true });
    const command = parseCommand(line);
    if (command) {
      model.log.echo(line);
      const reply = await runCommand(command, this);
      return void (reply && model.log.tell(reply));
    }
    model.queued.push(line);
    if (model.busySince === undefined) await this.sendQueued();
  }

  async #showAnswer({ id }: AgentRecord, line: string, answering: Promise<string>): Promise<void> {
    this.#input.replace('');
    const verdict = /^n/i.test(line) ? 'Denied' : /^a/i.test(line) ? 'Always allowed' : 'Allowed';
    const text = `${verdict}${id === primaryId ? '' : ` for #${id}`}: ${oneLine(await answering)}`;
    this.model.log.step(paint('yellow', '?'), paint('dim', text));
  }
}
