// What a chat's terminal and its tools ask of the supervisor.

import { loadConfig } from '../../config/config.ts';
import { toolNames } from '../../config/roles/role.ts';
import { alwaysKey, decide } from '../../permissions/policy.ts';
import type { PermissionAnswer, PermissionMode, PermissionRequest } from '../../permissions/request.ts';
import { secretsFor } from '../../planning/situation.ts';
import { isFinished } from '../../store/agent.ts';
import { primaryId } from '../../store/chat.ts';
import { newKey } from '../../store/mail.ts';
import { home } from '../../store/paths.ts';
import { dayMs } from '../../util/duration.ts';
import type { Environment } from '../../util/environment.ts';
import { MuError } from '../../util/errors.ts';
import { paragraphs } from '../../workflows/brief.ts';
import { isWorking, type Result, resultsOf } from '../../workflows/chat.ts';
import { unverified } from '../../workflows/envelopes.ts';
import type { Supervisor } from '../supervisor.ts';
import { describeResult } from './gather-results.ts';
import type { LiveChat } from './live-chat.ts';
import { createSubagent, type Started, type SubagentOrder, warmSubagent } from './subagents.ts';

const concerns = (ids: string[] | undefined, { run, agent }: Pick<Result, 'run' | 'agent'>): boolean =>
  !ids?.length || ids.includes(run.id) || ids.includes(String(agent?.id));

export class ChatService {
  readonly #supervisor: Supervisor;
  /** Resolves when the caller's connection closes. */
  readonly #left: Promise<void>;

  constructor(supervisor: Supervisor, left: Promise<void>) {
    this.#supervisor = supervisor;
    this.#left = left;
  }

  /** The caller is the chat's terminal or client for as long as it stays connected. `reopen` takes up an ended chat. */
  async attend({ run, env, reopen }: { run: string; env: Environment; reopen?: { attended: boolean } }): Promise<void> {
    const chat = this.#supervisor.open(run) as LiveChat;
    if (reopen) {
      if (chat.record.ending) await chat.when(() => chat.record.finishedAt !== null, 60_000);
      // Woken with what quitting cancelled, the primary would start that work again.
      if (chat.record.ending === 'killed') chat.markChat({ muted: true });
      const attended = reopen.attended || (chat.clients > 0 && chat.record.settings.attended);
      chat.mark({ finishedAt: null, ending: null, settings: { ...chat.record.settings, attended } });
      this.#supervisor.runs.set(run, chat);
    }
    if (reopen || !chat.secrets) chat.secrets = secretsFor(loadConfig(home(), chat.record.project), env);
    chat.attend(this.#left);
    if (reopen) await chat.revive();
    if (!chat.primary) warmSubagent(this.#supervisor, chat);
  }

  async say({ run, key, text }: { run: string; key: string; text: string }): Promise<void> {
    const chat = this.#supervisor.openChat(run);
    await chat.inTurn(() => chat.say(key, text));
    warmSubagent(this.#supervisor, chat);
  }

  /** Ends the chat, unless it is open elsewhere too. The caller must still be attending. Gives whether it has ended. */
  async quit(run: string): Promise<boolean> {
    if ((this.#supervisor.open(run) as LiveChat).clients > 1) return false;
    await this.#supervisor.end({ run, agents: [], whole: true, reason: 'killed' });
    return true;
  }

  /** Ctrl-C: cancels the primary's turn and all that works for it. */
  interrupt(run: string): Promise<void> {
    const chat = this.#supervisor.openChat(run);
    chat.markChat({ muted: true });
    chat.runners.get(primaryId)?.tell('interrupt', null);
    return chat.inTurn(() => this.endFamily({ run, reason: 'killed' }));
  }

  /** Ends the agents that work for a chat, and leaves its primary and its finished agents alone. */
  async endFamily({ run, reason }: { run: string; reason: 'stopped' | 'killed' }): Promise<void> {
    const working = this.#supervisor.openChat(run).family.filter(isWorking);
    const orders = working.map(({ run: { id }, agents }) => {
      return {
        run: id,
        agents: agents.filter((agent) => !isFinished(agent)).map((agent) => agent.id),
        whole: id !== run,
        reason,
      };
    });
    await Promise.all(orders.map((order) => this.#supervisor.end(order)));
  }

  /** Both hold for the agents that are at work too. */
  adjust({ run, constraint, permissions }: { run: string; constraint?: string; permissions?: PermissionMode }): void {
    const chat = this.#supervisor.openChat(run);
    const news = constraint && `The user has set a constraint, which holds whatever the task says:\n${constraint}`;
    for (const member of chat.family.flatMap(({ run: { id } }) => this.#supervisor.runs.get(id) ?? [])) {
      const { settings } = member.record;
      const constraints = [...new Set([...settings.constraints, ...(constraint ? [constraint] : [])])];
      member.mark({ settings: { ...settings, constraints, permissions: permissions ?? settings.permissions } });
      const working = member.subagents.filter((agent) => !isFinished(agent) && !agent.command);
      if (news) for (const { id } of working) member.deliver(id, { id: newKey(), text: news });
    }
    if (news) chat.markChat({ pending: [...(chat.record.chat?.pending ?? []), news] });
  }

  createSubagent(order: SubagentOrder): Promise<Started> {
    return createSubagent(this.#supervisor, order);
  }

  /** Ends an agent or a run, and gives its results, which are then never pushed. */
  async cancel({ run, id }: { run: string; id: string }): Promise<string> {
    const chat = this.#supervisor.openChat(run);
    const owner = chat.family.find(
      (one) => (one.run.id === id && id !== run) || one.agents.some((agent) => String(agent.id) === id),
    );
    if (!owner) throw new MuError('not-found', `This session has no subagent or run ${id}.`);
    const whole = owner.run.id === id;
    chat.claimed.add(id);
    try {
      await this.#supervisor.end({ run: owner.run.id, agents: whole ? [] : [Number(id)], whole, reason: 'killed' });
      await chat.when(() => !whole || !chat.family.some((one) => one.run.id === id && isWorking(one)), 30_000);
      return await chat.inTurn(async () => {
        const results = resultsOf(chat.family).filter((result) => concerns([id], result));
        const texts = await Promise.all(results.map((result) => describeResult(result, 0)));
        chat.tell({ id: newKey(), at: 0, results: results.map(({ key }) => key) });
        return texts.length > 0 ? paragraphs(unverified, ...texts) : `${id} has been ended, and its run goes on.`;
      });
    } finally {
      chat.claimed.delete(id);
    }
  }

  /** Resolves once there is a result or a new question, or nothing to wait for. It consumes nothing. */
  awaitNews({ run, ids, patienceMs }: { run: string; ids?: string[]; patienceMs: number }): Promise<void> {
    const chat = this.#supervisor.openChat(run);
    const members = () => chat.family.flatMap((one) => one.agents.map((agent) => ({ ...one, agent })));
    const stranger = ids?.find((id) => !members().some((member) => concerns([id], member)));
    if (stranger) throw new MuError('not-found', `This session has no subagent or run ${stranger}.`);
    const hasNews = (): boolean => {
      const meant = members().filter((member) => concerns(ids, member));
      const goesOn = meant.some(
        (member) => isWorking(member) && (member.run.kind === 'hive' || !isFinished(member.agent)),
      );
      const asks = members().some(({ agent: { question } }) => question && !chat.questionsTold.has(question.id));
      return asks || !goesOn || chat.due().some((result) => concerns(ids, result));
    };
    return chat.when(hasNews, patienceMs);
  }

  /** For a client that nothing can be pushed to. */
  collect({ run, ids }: { run: string; ids?: string[] }): Promise<string> {
    const chat = this.#supervisor.openChat(run);
    return chat.inTurn(async () => {
      const asked = chat.family.flatMap(({ agents }) => agents.flatMap(({ question }) => question?.id ?? []));
      const { text, ...telling } = await chat.compose(() => chat.due().filter((result) => concerns(ids, result)));
      chat.tell(telling);
      for (const id of asked) chat.questionsTold.add(id);
      return text || 'No subagent is at work, and every result has been returned.';
    });
  }

  withdraw({ run, request }: { run: string; request: PermissionRequest }): void {
    const answer: PermissionAnswer = { allow: false, why: 'The primary gave up waiting for an answer.' };
    this.#supervisor
      .openChat(run)
      .runners.get(primaryId)
      ?.tell('answer', { question: alwaysKey(request), answer });
  }

  /** Whether the primary may do this through a tool. Only a chat of mu's own can put the question to the user. */
  async permit({ run, request }: { run: string; request: PermissionRequest }): Promise<PermissionAnswer> {
    const chat = this.#supervisor.openChat(run);
    const answer = await chat.runners.get(primaryId)?.call('ask', request, dayMs);
    if (answer) return answer;
    const { settings, project } = chat.record;
    const { permissions: mode, allow, additionalDirectories } = settings;
    const place = {
      directory: project,
      cwd: chat.plan.options.cwd,
      additionalDirectories,
      disposable: false,
      isolated: false,
    };
    const decision = decide(request, { ...place, mode, allow, tools: [...toolNames], readOnly: false, check: null });
    if (decision.verdict === 'allow') return { allow: true };
    return {
      allow: false,
      why: `${decision.why}. The user can run it themselves, or start \`mu mcp\` with --allow or --permissions.`,
    };
  }
}
