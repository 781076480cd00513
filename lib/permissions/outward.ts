// Recognises the commands that act on the world: pushing, publishing, deploying and writing to a forge.
import { basename } from 'node:path';
import commands from '../../config/commands.json' with { type: 'json' };
import { wordsOfName } from './builds.ts';
import { operandsOf } from './flags.ts';
import { beginsWith } from './wildcard.ts';

const { outward } = commands;
const isAmong = (list: string, word: string): boolean => list.split(' ').includes(word);

/** `deploy:prod` and `build-and-publish` are outward; `test:deploy` and `assembleRelease` are not. */
function isOutwardTask(name: string): boolean {
  const words = wordsOfName(basename(name));
  if (words.some((word) => isAmong(outward.rehearsalWords, word))) return false;
  return isAmong(outward.firstWords, words[0] ?? '') || words.some((word) => isAmong(outward.taskWords, word));
}

/** `gh api` posts as soon as it has a field. So does every GraphQL query, of which only a mutation writes. */
function writesThroughApi(args: string[]): boolean {
  const line = args.join(' ');
  if (args.includes('graphql')) return /\bmutation\b|--input|query=[@\0]/.test(line);
  const [, method] = /(?:^| )(?:-X ?|--method[ =])(\S+)/.exec(line) ?? [];
  return method ? !/^(GET|HEAD)$/i.test(method) : args.some((word) => /^(-[fF]|--(raw-)?field|--input)/.test(word));
}

function beginsOutward([path = '', ...args]: string[]): boolean {
  const program = basename(path).replace(/@.*/, '');
  const operands = operandsOf(args, outward.valueFlags).filter((one) => !one.startsWith('+'));
  const words = [program, ...operands];
  const isAnyOf = (patterns: string[]): boolean => patterns.some((pattern) => beginsWith(words, pattern));
  if (beginsWith(words, outward.forgeApis)) return writesThroughApi(args);
  if (isAnyOf(outward.commands)) return true;
  if (Object.entries(outward.flags).some(([name, flag]) => beginsWith(words, name) && args.includes(flag))) return true;
  if (beginsWith(words, outward.taskRunners)) return operands.some((one) => !/[=/]/.test(one) && isOutwardTask(one));
  if (!beginsWith(words, outward.scriptRunners)) return false;
  return isOutwardTask(operands.find((one) => !isAmong('run run-script', one)) ?? '');
}

/** The act may start at any word, since `sudo`, `npx` and wrappers that mu does not know may come first. */
export function isOutward(words: string[]): boolean {
  if (words.some((word) => isAmong(outward.rehearsalFlags, word))) return false;
  const [program = ''] = words;
  if (program.includes('/') && isOutwardTask(program)) return true;
  return words.slice(0, 20).some((_, index) => beginsOutward(words.slice(index)));
}
