// The interactive chat: keys and changes come in, and frames go out.
import { execaSync } from 'execa';
import manifest from '../../../package.json' with { type: 'json' };
import type { ChatClient } from '../../api/chat.ts';
import { answerByLine, parseAnswer } from '../../api/typed-answer.ts';
import type { AgentRecord } from '../../store/agent.ts';
import { primaryId } from '../../store/agent.ts';
import { messageOf } from '../../util/errors.ts';
import { oneLine } from '../../util/plain.ts';
import type { Key } from '../terminal/keys.ts';
import type { Lifetime } from '../terminal/lifetime.ts';
import { terminalSize } from '../terminal/size.ts';
import { Terminal } from '../terminal/terminal.ts';
import { dotted } from '../widgets/style.ts';
import { bottomRows } from './bottom-rows.ts';
import { type CommandHost, commandsStartingWith, parseCommand, runCommand } from './commands.ts';
import type { Milestone } from './follow.ts';
import { ChatInput } from './input.ts';
import { paint } from './log.ts';
import { ChatModel } from './model.ts';
import type { Screen } from './screens.ts';

const verdicts = { y: 'Allowed', a: 'Always allowed', n: 'Denied' };

export class ChatSession implements CommandHost {
  readonly client: ChatClient;
  readonly model: ChatModel;
  readonly quit: () => void;
  readonly #screen: Screen;
  readonly #input: ChatInput;
  readonly #terminal: Terminal;

  constructor(client: ChatClient, screen: Screen, { quit, fail }: Lifetime) {
    [this.client, this.#screen, this.quit] = [client, screen, quit];
    this.model = new ChatModel(client.run);
    const { project } = this.model.run;
    this.#input = new ChatInput(project);
    this.#terminal = new Terminal({ draw: (now) => this.#draw(now), onKey: (key) => this.#onKey(key), fail });
    const about = dotted(manifest.version, oneLine(project), client.run);
    this.model.log.addMessage(`${paint('bold', 'mu')} ${paint('dim', about)}`);
  }

  update(runs: ChatModel['runs'], milestones: Milestone[]): void {
    const { model } = this;
    const wasSending = model.sent.length > 0;
    model.update(runs, milestones);
    // A message that was on its way at the Ctrl-C has only now begun its turn.
    if (model.cancelling && wasSending && model.sent.length === 0) this.#attempt(() => this.client.interrupt());
    if (model.busySince === undefined) this.#attempt(() => this.sendQueued());
    this.#terminal.redraw();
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
    this.#suspend(() =>
      execaSync(process.execPath, [process.argv[1] ?? '', 'dash', this.client.run], {
        stdio: 'inherit',
        reject: false,
      }),
    );
  }

  close(): void {
    this.model.log.endMessage();
    this.#screen.release(this.model.log.entries.splice(0));
    this.#terminal.close();
  }

  /** Lends the terminal to another program for as long as `use` blocks. */
  #suspend(use: () => unknown): void {
    this.#screen.release(this.model.log.entries.splice(0));
    this.#terminal.suspend(use);
  }

  #draw(now: number): boolean {
    const { width, height } = terminalSize();
    const open = this.model.log.open();
    const bottom = bottomRows(this.model, this.#input, width, height, now);
    this.#screen.draw(this.model.log.entries.splice(0), open, bottom);
    return bottom.moves;
  }

  /** Runs an action. Its error is shown in the log, and the chat goes on. */
  #attempt(action: () => Promise<unknown>): void {
    action()
      .catch((error: unknown) => this.model.log.warn(messageOf(error)))
      .finally(this.#terminal.redraw);
  }

  #onKey(key: Key): void {
    const input = this.#input;
    const [completion] = commandsStartingWith(input.text);
    if (key.name === 'enter') this.#attempt(() => this.#submit());
    else if (key.name === 'ctrl-c') this.#onInterrupt();
    else if (key.name === 'ctrl-d' && !input.text && !this.model.isInTurn) this.quit();
    else if (key.name === 'ctrl-z') this.#suspend(() => process.kill(0, 'SIGTSTP'));
    else if (key.name === 'tab' && completion) input.replace(`${completion.name} `);
    else if (key.name === 'pageup' || key.name === 'pagedown') this.#screen.scroll?.(key.name === 'pageup' ? 1 : -1);
    else input.press(key);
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
    const choice = parseAnswer(line)?.choice;
    if (addressee && choice) return this.#answer(addressee, line, verdicts[choice]);
    input.clear({ stored: true });
    const command = parseCommand(line);
    if (command) {
      model.log.echo(line);
      const reply = await runCommand(command, this);
      return void (reply && model.log.addMessage(reply));
    }
    model.queued.push(line);
    if (model.busySince === undefined) await this.sendQueued();
  }

  async #answer(agent: AgentRecord, line: string, verdict: string): Promise<void> {
    this.#input.replace('');
    const title = (await answerByLine(agent, line)) ?? '';
    const text = `${verdict}${agent.id === primaryId ? '' : ` for #${agent.id}`}: ${oneLine(title)}`;
    this.model.log.step(paint('yellow', '?'), paint('dim', text));
  }
}
