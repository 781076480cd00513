import { createReadStream } from 'node:fs';
import { loadConfig } from '../../config/config.ts';
import { type LabelledCase, parseCase } from '../../judge/cases.ts';
import type { Judge } from '../../judge/decisions.ts';
import { evaluate, formatScores } from '../../judge/evaluate.ts';
import { createJudge } from '../../judge/judge.ts';
import { home } from '../../store/paths.ts';
import { currentEnvironment } from '../../util/environment.ts';
import { MuError, messageOf } from '../../util/errors.ts';
import { LineSplitter } from '../../util/lines.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { stdin } from '../input.ts';
import { type CommonOptions, emit, print, toJson } from '../output.ts';

const longestCase = 8 << 20;

function configuredJudge(): Judge {
  return createJudge(loadConfig(home(), projectRoot(process.cwd())).judge, currentEnvironment());
}

async function* readCases(path: string): AsyncGenerator<LabelledCase> {
  const splitter = new LineSplitter(longestCase);
  let number = 0;
  function* parse(lines: string[]): Generator<LabelledCase> {
    for (const line of lines) {
      number++;
      if (line.trim()) yield parseCase(line.trim());
    }
  }
  try {
    for await (const chunk of (path === '-' ? stdin() : createReadStream(path)).setEncoding('utf8'))
      yield* parse(splitter.push(chunk));
    yield* parse(splitter.flush());
  } catch (error) {
    throw new MuError('usage', `${path === '-' ? 'stdin' : path}${number ? `:${number}` : ''}: ${messageOf(error)}`);
  }
}

export async function judge(): Promise<void> {
  const chosen = configuredJudge();
  for await (const one of readCases('-')) {
    const [ruling] = await chosen.decide([one]);
    print(toJson({ id: one.id, ...ruling }));
  }
}

export async function evaluateFile([file = '']: string[], options: CommonOptions): Promise<void> {
  const cases: LabelledCase[] = [];
  for await (const one of readCases(file)) cases.push(one);
  if (cases.length === 0) throw new MuError('usage', `${file} holds no case; give one labelled case a line.`);
  const scores = await evaluate(configuredJudge(), cases);
  emit(options, scores, () => formatScores(scores));
}
