import { ANY_DEPTH, UNKNOWN } from './effects.ts';

/** What `{}` stands for: something below each starting point, if a name limits the search and no link is followed. */
function foundPaths(args: string[]): string[] {
  const firstTest = args.findIndex((word) => /^[-(!]/.test(word));
  const roots = firstTest > 0 ? args.slice(0, firstTest) : ['.'];
  const tests = args.slice(
    0,
    args.findIndex((word) => /^-(exec|delete)$/.test(word)),
  );
  const name = tests.find((word, index) => /^-i?name$/.test(tests[index - 1] ?? '') && /^(?!\.git$).*\w/.test(word));
  const isWidened = args.some((word) => /^(-L|-H|-follow|-not|!|-o|-or|,)$/.test(word));
  return roots.map((root) => `${root}/${name && !isWidened ? `${ANY_DEPTH}/${name}` : UNKNOWN}`);
}

/** The commands that `find` runs, with `-delete` as `rm`. */
export function findActions(args: string[]): string[][] {
  const actions = args.flatMap((word, index) => {
    if (word !== '-exec') return word === '-delete' ? [['rm', '{}']] : [];
    const end = args.findIndex((last, at) => at > index && (last === ';' || (last === '+' && args[at - 1] === '{}')));
    return [args.slice(index + 1, end < 0 ? undefined : end)];
  });
  // Inside a longer word, such as a script, a file's name could be anything.
  const fill = (word: string, path: string): string => (word === '{}' ? path : word.replaceAll('{}', UNKNOWN));
  return actions.flatMap((action) => foundPaths(args).map((path) => action.map((word) => fill(word, path))));
}
