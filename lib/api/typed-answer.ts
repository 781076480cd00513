import type { AgentRecord } from '../store/agent.ts';
import { answerQuestion, denial } from './control.ts';

export const answerChoices = 'Allow? [y]es, [a]lways in this run, [n]o and why';

/** Answers the agent's question if the line is an answer. Only a whole word is, since it may have been typed ahead. */
export function answerByLine(agent: AgentRecord, line: string): Promise<string> | undefined {
  const [, said, why] = /^(y|yes|a|always|n|no)(?:$|(?<=n|no)[\s,:]+(.*))/is.exec(line) ?? [];
  const word = said?.[0]?.toLowerCase();
  return word ? answerQuestion(agent, word === 'n' ? denial(why) : { allow: true }, word === 'a') : undefined;
}
