import limits from '../../config/limits.json' with { type: 'json' };
import { changeLessons } from '../store/lessons.ts';
import { prepareHome } from '../store/runs.ts';
import { MuError } from '../util/errors.ts';
import { refuseAgents } from './caller.ts';

/** Both give the lessons as they then stand. */
export function addLesson(project: string, text: string): Promise<string[]> {
  refuseAgents();
  if (!text.trim() || Buffer.byteLength(text) > limits.noteBytes) {
    throw new MuError(
      'usage',
      `A lesson needs text, ${limits.noteBytes >> 10} KiB at most; say it in a sentence or two.`,
    );
  }
  prepareHome();
  return changeLessons(project, (lessons) => [...new Set([...lessons, text.trim()])]);
}

export function removeLesson(project: string, number: string): Promise<string[]> {
  refuseAgents();
  return changeLessons(project, (lessons) => {
    if (lessons[Number(number) - 1] !== undefined) return lessons.toSpliced(Number(number) - 1, 1);
    throw new MuError('usage', `There is no lesson ${number}; \`mu lessons\` lists them.`);
  });
}
