// A pattern of `--allow` names either a command or, after one of these verbs, a resource.

const hostName = String.raw`([\w*.-]+|\[[\da-f:.]+\])`;
const path = { form: /^(\/|~(\/|$)|\$\w+)[^*]*(\/\*+)?$/, needs: 'a path that starts with / or ~ and has no *' };

const resources = new Map(
  Object.entries({
    fetch: { form: new RegExp(`^${hostName}(:[\\d*]+)?$`, 'i'), needs: 'one host', example: '*.example.com' },
    connect: {
      form: { test: (text: string) => /^[^\s*/@]+:[1-9]\d*$/.test(text) && URL.canParse(`http://${text}`) },
      needs: 'a host and a port',
      example: 'localhost:5432',
    },
    read: { ...path, example: '~/.aws' },
    write: { ...path, example: '~/notes' },
    env: { form: /^\*?[A-Za-z_][\w*]*$/, needs: "one variable's name", example: 'DATABASE_URL' },
  }),
);

/** `env` and `read` are programs too: `env CI=1 make deploy`, `read -r line`. */
const isProgram = /^(env +(-|\w+=\S* +\S|[a-z./]\S* +\S)|read +-)/;

function split(pattern: string): [verb: string, rest: string] {
  const [verb = '', ...rest] = pattern.trim().split(' ');
  return [verb, rest.join(' ').trim()];
}

export const namesCommand = (pattern: string): boolean =>
  !resources.has(split(pattern)[0]) || isProgram.test(pattern.trim());

/** What is wrong with a pattern, as the end of a sentence about it. */
export function faultIn(pattern: string): string | undefined {
  const [verb, rest] = split(pattern);
  const resource = resources.get(verb);
  if (!resource || namesCommand(pattern) || resource.form.test(rest)) return undefined;
  return `must have ${resource.needs} after "${verb}", such as '${verb} ${resource.example}'`;
}
