import type { AgentRecord } from '../store/agent.ts';
import { answerQuestion, denial } from './control.ts';

export const answerChoices = 'Allow? [y]es, [a]lways in this run, [n]o and why';

/** Only a whole word is an answer, since the line may have been typed ahead. */
export function parseAnswer(line: string): { choice: 'y' | 'a' | 'n'; why?: string } | undefined {
  const [, word, why] = /^(y|yes|a|always|n|no)(?:$|(?<=n|no)[\s,:]+(.*))/is.exec(line) ?? [];
  return word ? { choice: word.charAt(0).toLowerCase() as 'y' | 'a' | 'n', why } : undefined;
}

/** Answers the agent's question if the line is an answer, and gives the question's title. */
export function answerByLine(agent: AgentRecord, line: string): Promise<string> | undefined {
  const { choice, why } = parseAnswer(line) ?? {};
  return choice && answerQuestion(agent, choice === 'n' ? denial(why) : { allow: true }, choice === 'a');
}
