// What the dashboard's keys do to the selected agent.
import { answerQuestion, denial, endWork, resumeAgent, sendMessage } from '../../api/control.ts';
import { findTarget } from '../../api/targets.ts';
import { type AgentRecord, isFinished } from '../../store/agent.ts';
import { oneLine } from '../../util/plain.ts';
import { applyPatches } from '../apply-patches.ts';
import { openPanes } from '../tmux/panes.ts';

export interface Action {
  /** Why the action cannot be done to this agent, if it cannot. */
  refusal(agent: AgentRecord): string | false;
  /** What to ask first: for a line of text, or for y or n. */
  asks?: { label(agent: AgentRecord): string; forText?: true };
  /** Gives what to tell the user. */
  perform(agent: AgentRecord, text: string): Promise<string>;
}

const unlessAsking = ({ id, question }: AgentRecord): string | false => !question && `#${id} has no open question.`;
const ifFinished = (agent: AgentRecord): string | false => isFinished(agent) && `#${agent.id} has finished.`;

const approve = (always: boolean): Action => ({
  refusal: unlessAsking,
  perform: async (agent) => `Approved ${oneLine(await answerQuestion(agent, { allow: true }, always))}`,
});

const end = (verb: string, reason: 'stopped' | 'killed'): Action => ({
  refusal: ifFinished,
  asks: { label: ({ id, label }) => `${verb} #${id} ${oneLine(label, 24)}?` },
  async perform({ id }) {
    await endWork(findTarget(String(id)), reason);
    return reason === 'killed' ? `Killed #${id}; what it wrote is kept.` : `Asked #${id} for its report.`;
  },
});

export const actions: Record<string, Action> = {
  a: approve(false),
  A: approve(true),
  d: {
    refusal: unlessAsking,
    asks: { label: ({ id }) => `Deny #${id}, because:`, forText: true },
    perform: async (agent, why) => `Denied ${oneLine(await answerQuestion(agent, denial(why)))}`,
  },
  s: {
    refusal: () => false,
    asks: { label: (agent) => `${isFinished(agent) ? 'Resume' : 'Send to'} #${agent.id}:`, forText: true },
    async perform(agent, text) {
      if (!isFinished(agent)) return sendMessage(agent, text).then(() => `Sent to #${agent.id}.`);
      await resumeAgent(agent, text, { attended: true });
      void openPanes(agent.run);
      return `Resumed #${agent.id}.`;
    },
  },
  x: end('Stop', 'stopped'),
  X: end('Kill', 'killed'),
  p: {
    refusal: ({ id, patch }) => !patch && `#${id} has no patch.`,
    asks: { label: ({ id }) => `Apply the patch of #${id} to your files?` },
    perform: ({ id }) => applyPatches(String(id)),
  },
};
