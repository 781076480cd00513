import { addLesson, removeLesson } from '../../api/lessons.ts';
import { mustReadLessons } from '../../store/lessons.ts';
import { plain } from '../../util/plain.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { wordsOrStdin } from '../input.ts';
import { type CommonOptions, emit, remark } from '../output.ts';

const project = (): string => projectRoot(process.cwd());

function printLessons(all: string[], options: CommonOptions): void {
  const numbered = all.map((text, index) => ({ id: index + 1, text }));
  emit(options, numbered, () => numbered.map(({ id, text }) => `${id}. ${plain(text)}`));
  if (all.length === 0 && !options.json) remark('This repository has no lessons; `mu lessons add TEXT` stores one.');
}

export function lessons(_: string[], options: CommonOptions): void {
  printLessons(mustReadLessons(project()), options);
}

export async function add(words: string[], options: CommonOptions): Promise<void> {
  printLessons(await addLesson(project(), await wordsOrStdin(words)), options);
}

export async function rm([number = '']: string[], options: CommonOptions): Promise<void> {
  printLessons(await removeLesson(project(), number), options);
}
