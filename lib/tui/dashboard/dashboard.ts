import { type AgentRecord, isActive, isFinished } from '../../store/agent.ts';
import type { RunWithAgents } from '../../store/chat.ts';
import { isPatchApplied } from '../../store/patches.ts';
import { messageOf } from '../../util/errors.ts';
import { plain } from '../../util/plain.ts';
import { Frames } from '../terminal/frames.ts';
import { FullScreen } from '../terminal/full-screen.ts';
import { type Key, readKeys } from '../terminal/keys.ts';
import { type Editor, edit, newEditor, textOf } from '../widgets/line-editor.ts';
import { paintFor } from '../widgets/style.ts';
import { isAtWork } from '../widgets/workflow-rows.ts';
import { actions } from './actions.ts';
import { Details } from './details.ts';
import { dashboardLines, type Scene, type Tab, tabs } from './layout.ts';
import { rosterOrder } from './roster.ts';

export interface DashboardHost {
  jumpTo(agent: AgentRecord): Promise<void>;
  quit(): void;
  fail(error: unknown): void;
}

const paint = paintFor(process.stdout);
const steps: Record<string, number> = { up: -1, k: -1, down: 1, j: 1 };
const tabSteps: Record<string, number> = { tab: 1, right: 1, 'shift-tab': -1, left: -1 };
const pageSteps: Record<string, number> = { pageup: -1, pagedown: 1, end: Number.MAX_SAFE_INTEGER };

/** Holds what the user has chosen, and turns keys into changes of it. */
export class Dashboard {
  readonly #host: DashboardHost;
  readonly #frames: Frames;
  readonly #screen: FullScreen;
  readonly #details: Details;
  readonly #stopKeys: () => void;
  #runs: RunWithAgents[] = [];
  /** As they were last drawn, so that a key acts on what the user saw. */
  #agents: AgentRecord[] = [];
  #selectedId: number | undefined;
  /** The selection follows the newest agent until the user has chosen one. */
  #chosen = false;
  #questions = new Set<string>();
  #tab: Tab = 'transcript';
  #help = false;
  #prompt: { label: string; editor?: Editor; submit(text: string): Promise<string> } | undefined;
  #message = '';

  constructor(host: DashboardHost, selectedId?: number) {
    this.#host = host;
    this.#frames = new Frames((now) => this.#draw(now), host.fail);
    this.#screen = new FullScreen(this.#frames.request);
    this.#details = new Details(paint, this.#frames.request);
    this.#stopKeys = readKeys((key) => this.#onKey(key));
    [this.#selectedId, this.#chosen] = [selectedId, selectedId !== undefined];
  }

  get #selected(): AgentRecord | undefined {
    return this.#agents.find(({ id }) => id === this.#selectedId);
  }

  update(runs: RunWithAgents[], transcriptOf?: number): void {
    this.#runs = runs;
    if (transcriptOf === undefined || transcriptOf === this.#selectedId) this.#frames.request();
  }

  close(): void {
    this.#frames.stop();
    this.#stopKeys();
    this.#screen.close();
  }

  #takeAgents(): void {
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
    this.#takeAgents();
    const [runs, selected, tab, details] = [this.#runs, this.#selected, this.#tab, this.#details];
    const workflow = runs.find(({ run }) => run.id === selected?.run);
    const scene: Scene = {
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
    this.#screen.show(dashboardLines(scene, this.#screen.width, this.#screen.height, now, paint));
    return runs.some(isAtWork) || now < details.flashesUntil;
  }

  #onKey(key: Key): void {
    this.#message = '';
    if (this.#prompt) this.#answerPrompt(key);
    else if (this.#help && key.name !== 'ctrl-c') this.#help = false;
    else this.#command(key.name);
    this.#frames.request();
  }

  #command(name: string): void {
    const [agent, step, tabStep, pages] = [this.#selected, steps[name], tabSteps[name], pageSteps[name]];
    if (name === 'q' || name === 'ctrl-c') return this.#host.quit();
    this.#help = name === '?';
    if (!agent) return;
    this.#chosen ||= !this.#help;
    if (step) this.#selectedId = (this.#agents[this.#agents.indexOf(agent) + step] ?? agent).id;
    else if (tabStep) this.#tab = tabs.at((tabs.indexOf(this.#tab) + tabStep) % tabs.length) ?? this.#tab;
    else if (pages) this.#details.turn(this.#tab, pages);
    else if (name === 'enter') this.#tell(this.#host.jumpTo(agent).then(() => ''));
    else if (actions[name]) this.#act(name, agent);
    else this.#tab = tabs[Number(name) - 1] ?? this.#tab;
  }

  #act(name: string, agent: AgentRecord): void {
    const action = actions[name];
    this.#message = action?.refusal(agent) || '';
    if (!action || this.#message) return;
    const { asks } = action;
    const submit = (text: string): Promise<string> => action.perform(agent, text);
    if (asks) this.#prompt = { label: asks.label(agent), editor: asks.forText && newEditor(), submit };
    else this.#tell(submit(''));
  }

  #answerPrompt(key: Key): void {
    const prompt = this.#prompt;
    if (prompt?.editor && !['enter', 'escape', 'ctrl-c'].includes(key.name)) prompt.editor = edit(prompt.editor, key);
    else this.#prompt = undefined;
    if (prompt && key.name === (prompt.editor ? 'enter' : 'y'))
      this.#tell(prompt.submit(prompt.editor ? textOf(prompt.editor) : ''));
  }

  #tell(outcome: Promise<string>): void {
    void outcome
      .catch((error: unknown) => paint('red', plain(messageOf(error))))
      .then((message) => {
        this.#message = message;
        this.#details.reread();
        this.#frames.request();
      });
  }
}
