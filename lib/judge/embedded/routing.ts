import type { Difficulty } from '../decisions.ts';
import { search } from '../language/search.ts';
import { clip, sentencesOf, specificTerms, type Token, termsOfName } from '../language/tokens.ts';
import { sharedTopic } from '../language/topics.ts';
import { findTaskCues, opensWithEdit, ordersIn, type TaskCues } from './intent.ts';
import type { Input, Opinion } from './opinion.ts';

interface Choice {
  role: string;
  confidence: number;
  why: string;
}

type OwnRole = NonNullable<Input<'swarm.routing'>['roles']>[number];

const mostQueryTerms = 40;

export function judgeRouting({ task, roles = [] }: Input<'swarm.routing'>): Opinion<'swarm.routing'> {
  const sentences = sentencesOf(withoutQuotations(clip(task, 2400)));
  const tokens = sentences.flat();
  const cues = findTaskCues(tokens);
  const builtIn = builtInRole(sentences, cues);
  const { role, ...reason } = ownRole(tokens, roles, builtIn) ?? builtIn;
  return { verdict: { role, difficulty: difficultyOf(tokens, cues, builtIn.role) }, ...reason };
}

/** Pasted code and quoted messages hold verbs that nobody meant as orders. */
function withoutQuotations(task: string): string {
  const prose = task.split('```').filter((_, index, parts) => index % 2 === 0 || index === parts.length - 1);
  return prose.join('\n').replace(/"[^"\n]{1,120}"/g, '`x`');
}

/** A read-only role cannot do an editing task, while a worker can do any; so every doubt goes to `worker`. */
function builtInRole(sentences: Token[][], cues: TaskCues): Choice {
  const [best] = readOnlyScores(cues).sort((a, b) => b.score - a.score);
  const { edit, unknown } = ordersIn(sentences);
  // On a web page, "add" and "set" change the site and no file.
  const onThePage = best?.role === 'browser' && best.score >= 2 && !cues.source;
  // A plan's goal is often worded as orders: "plan how to add X and remove Y; no edits".
  const inThePlan = best?.role === 'planner' && best.score >= 2 && cues.handsOff && !opensWithEdit(sentences);
  if (edit && !onThePage && !inThePlan) return { role: 'worker', confidence: 0.9, why: `asks to ${edit}` };
  const mayEdit = cues.wish ?? (onThePage ? undefined : unknown);
  if (!best || best.score < 1 || (mayEdit && !cues.handsOff)) {
    return { role: 'worker', confidence: 0.55, why: 'not clearly read-only' };
  }
  return {
    role: best.role,
    confidence: cues.handsOff ? 0.9 : 0.75,
    why: `only reads ("${(cues[best.role] ?? cues.scout)?.[0]}")`,
  };
}

function readOnlyScores(cues: TaskCues) {
  const count = (cue: keyof TaskCues): number => Math.min(cues[cue]?.length ?? 0, 3);
  const has = (cue: keyof TaskCues): number => (cues[cue] ? 1 : 0);
  // A scout's words, such as "find" and "list", also occur in every other kind of task.
  return [
    { role: 'browser' as const, score: 2 * count('browser') + has('site') * has('browser') },
    { role: 'planner' as const, score: 2 * count('planner') },
    {
      role: 'reviewer' as const,
      score: 2 * count('reviewer') + 1.6 * has('change') * has('scout') + 0.9 * has('change'),
    },
    { role: 'investigator' as const, score: 1.7 * count('investigator') + has('symptom') * (0.9 + 0.5 * has('scout')) },
    { role: 'scout' as const, score: has('scout') + 0.2 * count('scout') },
  ];
}

/** A user's role wins if the task shares enough with its name and description, and it has the tools for the task. */
function ownRole(tokens: Token[], roles: OwnRole[], builtIn: Choice): Choice | undefined {
  const able = roles.filter(({ readOnly }) => builtIn.role !== 'worker' || !readOnly);
  const query = new Set([...specificTerms(tokens)].slice(0, mostQueryTerms));
  const matches = search(
    query,
    able.map(({ name, description }) => `${name} ${description.slice(0, 400)}`),
  );
  for (const { index, terms, weight } of matches.slice(0, 5)) {
    const role = able[index] as OwnRole;
    const described = specificTerms(sentencesOf(clip(role.description)).flat());
    const others = (own: Set<string>): string[] => [...own].filter((term) => !terms.includes(term));
    const support = Math.min(sharedTopic(others(query), described).strength, 0.6);
    const named = termsOfName(role.name).some((term) => terms.includes(term)) ? 0.6 : 0;
    // A task that only reads goes to a role that edits only on a very close match.
    const bar = builtIn.role !== 'worker' && !role.readOnly ? 3.5 : 1.5;
    if (weight + support + named >= bar) {
      return { role: role.name, confidence: 0.7, why: `its description shares ${terms.slice(0, 4).join(', ')}` };
    }
  }
  return undefined;
}

function difficultyOf(tokens: Token[], cues: TaskCues, role: string): Difficulty {
  const words = tokens.filter(({ kind }) => kind !== 'mark').length;
  const hard = new Set(cues.hard).size;
  if (hard >= 3 || (hard === 2 && words >= 20) || (hard > 0 && cues.sweeping)) return 'hard';
  const lookUp = (role === 'scout' && words <= 10) || (role === 'browser' && words <= 20);
  return hard === 0 && (cues.easy || lookUp) ? 'easy' : 'medium';
}
