// Who sent what to whom: what every form of the hive map shows.
import type { AgentRecord } from '../../store/agent.ts';
import type { Note } from '../../store/board.ts';
import { oneLine } from '../../util/plain.ts';
import { isBee, isVerifier } from '../../workflows/hive/stored.ts';

export const flashMs = 1200;

export interface Member {
  name: string;
  /** Absent for a person. */
  agent?: AgentRecord;
}

export interface Link {
  /** Indexes into `members`. */
  from: number;
  to: number;
  kind: 'note' | 'correction' | 'dispute';
  notes: number[];
  lastAt: number;
}

export interface Traffic {
  members: Member[];
  links: Link[];
}

export function trafficOf(agents: AgentRecord[], notes: Note[]): Traffic {
  const bees = agents.filter((agent) => isBee(agent) || isVerifier(agent));
  const members: Member[] = (bees.length > 0 ? bees : agents).map((agent) => ({ name: oneLine(agent.label), agent }));
  if (notes.some(({ agent }) => agent === null)) members.push({ name: 'you' });
  const places = new Map(members.map(({ agent }, place) => [agent?.id ?? null, place]));
  const links = new Map<string, Link>();
  for (const note of notes) {
    const kind = note.kind === 'correction' || note.kind === 'dispute' ? note.kind : 'note';
    for (const receiver of note.to) {
      const [from, to] = [places.get(note.agent), places.get(receiver)];
      if (from === undefined || to === undefined || from === to) continue;
      const key = `${from} ${to} ${kind}`;
      const link = links.get(key) ?? { from, to, kind, notes: [], lastAt: 0 };
      link.notes.push(note.id);
      link.lastAt = Date.parse(note.at);
      links.set(key, link);
    }
  }
  return { members, links: [...links.values()] };
}
