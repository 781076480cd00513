import type { Difficulty } from '../decisions.ts';
import { clip, sentencesOf, type Token } from '../language/tokens.ts';
import { findTaskCues, opensWithEdit, ordersIn, type TaskCues } from './intent.ts';
import type { Input, Opinion } from './opinion.ts';
import { type Choice, type Needs, ownRole } from './own-roles.ts';

const readOnlyRoles = ['scout', 'investigator', 'planner', 'reviewer', 'browser'] as const;
type ReadOnlyRole = (typeof readOnlyRoles)[number];

export function judgeRouting({ task, roles = [] }: Input<'swarm.routing'>): Opinion<'swarm.routing'> {
  const sentences = sentencesOf(withoutQuotations(clip(task, 2000)));
  const tokens = sentences.flat();
  const cues = findTaskCues(tokens);
  const { needs, ...builtIn } = builtInRole(sentences, cues);
  const { role, ...reason } = ownRole(tokens, roles, needs) ?? builtIn;
  return { verdict: { role, difficulty: difficultyOf(tokens, cues, builtIn.role) }, ...reason };
}

/** Pasted code and quoted messages hold verbs that nobody meant as orders. */
function withoutQuotations(task: string): string {
  const prose = task.split('```').filter((_, index, parts) => index % 2 === 0 || index === parts.length - 1);
  return prose.join('\n').replace(/"[^"\n]{1,120}"/g, '`x`');
}

/** A read-only role cannot do an editing task, while a worker can do any; so every doubt goes to `worker`. */
function builtInRole(sentences: Token[][], cues: TaskCues): Choice & { needs: Needs } {
  const [best] = readOnlyScores(cues).sort((a, b) => b.score - a.score);
  const { edit, unknown, read } = ordersIn(sentences);
  // On a web page, "add" and "create" change the site and no file; "change" may mean either.
  const onThePage = best?.role === 'browser' && cues.browser && best.score >= 2.5 && !cues.source && edit !== 'change';
  // A plan's goal is often worded as orders: "plan how to add X and remove Y; no edits".
  const inThePlan = best?.role === 'planner' && cues.planner && cues.handsOff && !opensWithEdit(sentences);
  if (edit && !onThePage && !inThePlan)
    return { role: 'worker', confidence: 0.9, why: `asks to ${edit}`, needs: 'editing' };
  const mayEdit = cues.wish ?? (onThePage ? undefined : unknown);
  if (!best || best.score < 1 || isForeign(sentences.flat()) || (mayEdit && !cues.handsOff)) {
    return {
      role: 'worker',
      confidence: 0.55,
      why: 'not clearly read-only',
      needs: read && !mayEdit ? 'either' : 'editing',
    };
  }
  return {
    role: best.role,
    needs: 'reading',
    confidence: cues.handsOff ? 0.9 : 0.75,
    why: `only reads ("${(cues[best.role] ?? cues.handsOff ?? cues.asks ?? cues.scout ?? cues[`${best.role}Hint`])?.[0]}")`,
  };
}

/** English has its small words in every sentence; a borrowed "review" says nothing of the verbs around it. */
function isForeign(tokens: Token[]): boolean {
  const words = tokens.filter(({ kind }) => kind === 'word');
  return words.length >= 6 && words.every(({ keys }) => keys.includes('<word>'));
}

/** A phrase names a role outright; hints, which are single words, mostly choose between roles. */
function readOnlyScores(cues: TaskCues): { role: ReadOnlyRole; score: number }[] {
  const count = (cue: keyof TaskCues): number => Math.min(new Set(cues[cue]).size, 3);
  const reads = cues.handsOff ?? cues.asks ?? readOnlyRoles.find((role) => cues[role]);
  return readOnlyRoles.map((role) => {
    // A scout's phrases, such as "find" and "tell me what", also occur in every other kind of task,
    // so they count for little; but a scout is the choice when nothing points elsewhere.
    const phrases = role === 'scout' ? (cues.scout ? 1.1 : 1) + count(role) * 0.1 : count(role) * 2;
    const hints =
      count(`${role}Hint`) * (role === 'scout' ? 0.3 : 0.6) + (role === 'reviewer' && cues.change ? 1.6 : 0);
    return { role, score: reads ? phrases + hints + (cues.handsOff ? 1 : 0) : 0 };
  });
}

function difficultyOf(tokens: Token[], cues: TaskCues, role: string): Difficulty {
  const words = tokens.filter(({ kind }) => kind !== 'mark').length;
  const hard = new Set(cues.hard).size;
  if (hard >= 3 || (hard === 2 && words >= 20) || (hard > 0 && cues.sweeping)) return 'hard';
  const lookUp = (role === 'scout' && words <= 10) || (role === 'browser' && words <= 20);
  return hard === 0 && (cues.easy || lookUp) ? 'easy' : 'medium';
}
