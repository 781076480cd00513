import { type AgentRecord, isActive, isFinished } from '../../store/agent.ts';
import type { RunWithAgents } from '../../store/run.ts';
import { messageOf } from '../../util/errors.ts';
import { plain } from '../../util/plain.ts';
import { isPatchApplied } from '../../workspace/result/status.ts';
import { FullScreen } from '../terminal/full-screen.ts';
import type { Key } from '../terminal/keys.ts';
import type { Lifetime } from '../terminal/lifetime.ts';
import { Terminal } from '../terminal/terminal.ts';
import { type Editor, edit, newEditor, textOf } from '../widgets/line-editor.ts';
import { paintFor } from '../widgets/style.ts';
import { isAtWork } from '../widgets/workflow-rows.ts';
import { type Action, actions } from './actions.ts';
import { Details } from './details.ts';
import { type DashboardState, dashboardLines, type Tab, tabs } from './layout.ts';
import { rosterOrder } from './roster.ts';

type JumpTo = (agent: AgentRecord) => Promise<void>;

const paint = paintFor(process.stdout);
const steps: Record<string, number> = { up: -1, k: -1, down: 1, j: 1 };
const tabSteps: Record<string, number> = { tab: 1, right: 1, 'shift-tab': -1, left: -1 };
const pageSteps: Record<string, number> = { pageup: -1, pagedown: 1, end: Number.MAX_SAFE_INTEGER };

/** The dashboard's selection, tab and prompt, and the keys that change them. */
export class Dashboard {
  readonly #quit: () => void;
  readonly #jumpTo: JumpTo;
  readonly #screen = new FullScreen();
  readonly #terminal: Terminal;
  readonly #details: Details;
  #runs: RunWithAgents[] = [];
  /** The agents as they were last drawn, so that a key acts on what the user saw. */
  #agents: AgentRecord[] = [];
  #selectedId: number | undefined;
  /** The selection follows the newest agent until the user has chosen one. */
  #chosen = false;
  #questions = new Set<string>();
  #tab: Tab = 'transcript';
  #help = false;
  #prompt: { label: string; editor?: Editor; submit(text: string): Promise<string> } | undefined;
  #message = '';

  constructor({ quit, fail }: Lifetime, jumpTo: JumpTo, selectedId?: number) {
    this.#quit = quit;
    this.#jumpTo = jumpTo;
    this.#terminal = new Terminal({ draw: (now) => this.#draw(now), onKey: (key) => this.#onKey(key), fail });
    this.#details = new Details(paint, this.#terminal.redraw);
    [this.#selectedId, this.#chosen] = [selectedId, selectedId !== undefined];
  }

  get #selected(): AgentRecord | undefined {
    return this.#agents.find(({ id }) => id === this.#selectedId);
  }

  update(runs: RunWithAgents[], transcriptOf?: number): void {
    this.#runs = runs;
    if (transcriptOf === undefined || transcriptOf === this.#selectedId) this.#terminal.redraw();
  }

  close(): void {
    this.#terminal.close();
    this.#screen.close();
  }

  #updateRoster(): void {
    this.#agents = rosterOrder(this.#runs.flatMap(({ agents }) => agents));
    const active = this.#agents.filter(isActive);
    const newest = (active.length > 0 ? active : this.#agents).reduce((most, { id }) => Math.max(most, id), 0);
    if (!this.#selected || (!this.#chosen && active.length > 0)) this.#selectedId = newest;
    const questions = active.flatMap(({ id, question }) => (question ? `${id} ${question.id}` : []));
    if (questions.some((question) => !this.#questions.has(question))) {
      this.#screen.ring();
      this.#message = '';
    }
    this.#questions = new Set(questions);
  }

  #draw(now: number): boolean {
    this.#updateRoster();
    const [runs, selected, tab, details] = [this.#runs, this.#selected, this.#tab, this.#details];
    const workflow = runs.find(({ run }) => run.id === selected?.run);
    const state: DashboardState = {
      runs,
      agents: this.#agents,
      applied: (agent) => agent.patch !== null && isFinished(agent) && isPatchApplied(agent),
      selected,
      tab,
      help: this.#help,
      prompt: this.#prompt,
      message: this.#message,
      content: (width, height) =>
        selected && workflow ? details.rows(tab, selected, workflow, width, height, now) : [],
      hive: workflow?.run.kind === 'hive' ? (width, height) => details.hive(workflow, width, height, now) : undefined,
    };
    this.#screen.show(dashboardLines(state, this.#screen.width, this.#screen.height, now, paint));
    return runs.some(isAtWork) || now < details.flashesUntil;
  }

  #onKey(key: Key): void {
    this.#message = '';
    if (this.#prompt) this.#answerPrompt(key);
    else if (this.#help && key.name !== 'ctrl-c') this.#help = false;
    else this.#command(key.name);
  }

  #command(name: string): void {
    const [agent, step, tabStep, pages] = [this.#selected, steps[name], tabSteps[name], pageSteps[name]];
    if (name === 'q' || name === 'ctrl-c') return this.#quit();
    this.#help = name === '?';
    if (!agent) return;
    this.#chosen ||= !this.#help;
    if (step) this.#selectedId = (this.#agents[this.#agents.indexOf(agent) + step] ?? agent).id;
    else if (tabStep) this.#tab = tabs.at((tabs.indexOf(this.#tab) + tabStep) % tabs.length) ?? this.#tab;
    else if (pages) this.#details.scroll(this.#tab, pages);
    else if (name === 'enter') this.#showOutcome(this.#jumpTo(agent).then(() => ''));
    else if (actions[name]) this.#act(actions[name], agent);
    else this.#tab = tabs[Number(name) - 1] ?? this.#tab;
  }

  #act(action: Action, agent: AgentRecord): void {
    this.#message = action.refusal(agent) || '';
    if (this.#message) return;
    const { asks } = action;
    const submit = (text: string): Promise<string> => action.perform(agent, text);
    if (asks) this.#prompt = { label: asks.label(agent), editor: asks.forText && newEditor(), submit };
    else this.#showOutcome(submit(''));
  }

  #answerPrompt(key: Key): void {
    const prompt = this.#prompt;
    if (prompt?.editor && !['enter', 'escape', 'ctrl-c'].includes(key.name)) prompt.editor = edit(prompt.editor, key);
    else this.#prompt = undefined;
    if (prompt && key.name === (prompt.editor ? 'enter' : 'y'))
      this.#showOutcome(prompt.submit(prompt.editor ? textOf(prompt.editor) : ''));
  }

  #showOutcome(outcome: Promise<string>): void {
    void outcome
      .catch((error: unknown) => paint('red', plain(messageOf(error))))
      .then((message) => {
        this.#message = message;
        this.#details.reread();
        this.#terminal.redraw();
      });
  }
}
