import { listed, oneLine } from '../util/plain.ts';
import { suggest } from '../util/suggest.ts';

interface Task {
  title?: string;
  needs?: string[];
}

/** Makes the error for one name in a task's `needs`. `problem` finishes a sentence that begins with that name's place. */
type ErrorAt = (path: ['tasks', number, 'needs', number], problem: string) => Error;

const quoted = (title = ''): string => `"${oneLine(title, 80)}"`;

/** Names that look the same are the same, however their accents and spaces were typed. */
const normal = (name: string): string => name.normalize('NFKC').trim();

function adviceOnName(name: string, titles: string[]): string {
  if (name.split(',').every((part) => titles.includes(part.trim()))) return `write a list, as in needs: [${name}]`;
  const meant = suggest(name, titles);
  if (meant) return `did you mean ${quoted(meant)}?`;
  return titles.length > 0 ? `the titles are ${listed(titles.map(quoted))}` : 'give a title to the task that it needs';
}

/** For each task, the positions of those that it needs. Throws at a name that is not one task's, and at a cycle. */
export function resolveNeeds(tasks: Task[], errorAt: ErrorAt): number[][] {
  const titles = tasks.map(({ title }) => title && normal(title));
  const graph = tasks.map(({ needs = [] }, task) =>
    needs.map((name, place) => {
      const need = titles.indexOf(normal(name));
      if (need >= 0 && need === titles.lastIndexOf(normal(name))) return need;
      const others = titles.flatMap((title, index) => (title && index !== task ? title : []));
      const problem =
        need < 0
          ? `the title of no task; ${adviceOnName(name, others)}`
          : 'the title of several tasks; give each its own';
      throw errorAt(['tasks', task, 'needs', place], `is ${quoted(name)}, ${problem}`);
    }),
  );
  const cleared = new Set<number>();
  const visit = (task: number, trail: number[]): void => {
    if (cleared.has(task)) return;
    const path = [...trail, task];
    for (const [place, need] of (graph[task] ?? []).entries()) {
      if (path.includes(need)) {
        const cycle = [task, ...path.slice(path.indexOf(need))].map((index) => quoted(titles[index]));
        throw errorAt(['tasks', task, 'needs', place], `makes a cycle: ${cycle.join(' needs ')}; remove one of these`);
      }
      visit(need, path);
    }
    cleared.add(task);
  };
  for (const task of graph.keys()) visit(task, []);
  return graph.map((needs) => [...new Set(needs)]);
}
