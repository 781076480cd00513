import wording from '../../../config/judge/questions.json';
import type { Case, Decision } from '../decisions.ts';

/** In the form that Jev takes: `noul` asks for the probability of a yes. */
export interface Question {
  type: 'noul' | 'choice';
  instructions: string;
  criteria: Record<string, string>;
}

/** Agents' text is only ever in `state`; the questions point at it by name. */
export interface ModelRequest {
  state: Record<string, object>;
  questions: Record<string, Question>;
}

const templates = wording.questions as Record<Decision, Record<string, Question>>;

export const caseName = (index: number): string => `case${index}`;

/** One question for each key of the case's verdict. */
export function questionsFor(item: Case): [key: string, question: Question][] {
  const roles = item.decision === 'swarm.routing' ? (item.input.roles ?? []) : [];
  const ownRoles = Object.fromEntries(roles.map(({ name }) => [name, 'The role of this name in `roles`.']));
  return Object.entries(templates[item.decision]).map(([key, question]) => [
    key,
    key === 'role' ? { ...question, criteria: { ...question.criteria, ...ownRoles } } : question,
  ]);
}

export function requestFor(cases: Case[]): ModelRequest {
  const questions = cases.flatMap((item, index) =>
    questionsFor(item).map(([key, question]) => [
      `${caseName(index)}_${key}`,
      { ...question, instructions: `In \`${caseName(index)}\`: ${question.instructions} ${wording.dataOnly}` },
    ]),
  );
  return {
    state: Object.fromEntries(cases.map(({ input }, index) => [caseName(index), input])),
    questions: Object.fromEntries(questions),
  };
}
