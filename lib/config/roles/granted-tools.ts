// Turns the tool lists and permission rules of Claude Code, opencode, pi and Gemini CLI into mu's six tools.
import { slipsBetween, suggest } from '../../util/suggest.ts';
import { type Tool, toolNames } from './role.ts';
import type { RoleFields } from './role-schema.ts';

/** Each tool's names, in lower case without separators. Denying a `main` name takes the tool away; denying a `minor` one does not. */
const names: Record<Tool, { main: string[]; minor: string[] }> = {
  read: { main: ['read', 'readfile'], minor: ['readmanyfiles', 'notebookread'] },
  search: {
    main: ['search', 'grep', 'grepsearch', 'searchfilecontent'],
    minor: ['glob', 'find', 'ls', 'list', 'listdirectory'],
  },
  edit: {
    main: ['edit', 'write', 'writefile', 'replace'],
    minor: ['multiedit', 'notebookedit', 'patch', 'applypatch'],
  },
  shell: { main: ['shell', 'bash', 'runshellcommand'], minor: [] },
  web: { main: ['web', 'webfetch'], minor: ['websearch', 'googlewebsearch'] },
  browser: { main: ['browser'], minor: [] },
};

const mainNames = Object.values(names).flatMap(({ main }) => main);
const knownNames = Object.values(names).flatMap(({ main, minor }) => [...main, ...minor]);
/** Other agents' tools that look like misspellings of those above. */
const lookalikes = /^(mcp.*|lsp|batch|codesearch|toolsearch|todoread|todowrite|bashoutput|killbash|killshell)$/;

const fold = (name: string): string => name.normalize('NFKC').toLowerCase().replace(/[-_]/g, '');

/** The names in a list or a string. `Bash(git diff:*)` becomes `bash()`, and `Bash(*)` becomes `bash`. */
function namesIn(list: string | string[] | null | undefined): string[] {
  const text = [list ?? []].flat().join(',').normalize('NFKC');
  const bare = text.replace(/\([\s*/:]*\)/g, '').replace(/\([^)]*\)/g, '()');
  return (bare.match(/[^\s,;|/]+/g) ?? []).map(fold);
}

/** Whether opencode's settings turn each name on or off. A rule for some paths or commands only decides nothing. */
function switchesOf({ tools, permission }: RoleFields): Map<string, boolean> {
  const switches = typeof tools === 'object' && !Array.isArray(tools) ? Object.entries(tools ?? {}) : [];
  const rules = Array.isArray(permission)
    ? permission.map((rule) => [rule.action, { [rule.resource ?? '*']: rule.effect }] as const)
    : Object.entries(typeof permission === 'string' ? { '*': permission } : (permission ?? {}));
  for (const [name, rule] of rules) {
    const effect =
      typeof rule === 'string' ? rule : Object.entries(rule).findLast(([scope]) => /^[*/]+$/.test(scope))?.[1];
    if (effect) switches.push([name, effect !== 'deny']);
  }
  return new Map(switches.map(([name, isOn]) => [fold(name), isOn]));
}

function listedNames({ tools, allowedTools }: RoleFields): string[] {
  const list = typeof tools === 'string' || Array.isArray(tools) ? tools : allowedTools;
  return list == null ? ['*'] : namesIn(list).map((name) => name.replace('()', '').replace(/^all$/, '*'));
}

function deniedNames(fields: RoleFields): string[] {
  const switchedOff = [...switchesOf(fields)].flatMap(([name, isOn]) => (isOn ? [] : name));
  return [...namesIn(fields.disallowedTools), ...switchedOff];
}

const isUnknown = (name: string): boolean => name !== '*' && !knownNames.includes(name);

function meantName(name: string, among: string[]): string | undefined {
  return isUnknown(name) && !name.includes('()') && !lookalikes.test(name) ? suggest(name, among) : undefined;
}

/** A denial that was surely meant for one of mu's tools, and would leave it granted. */
export function misspeltDenial(fields: RoleFields): { key: string; name: string; meant: string } | undefined {
  const mode = fields.permissionMode?.toLowerCase() ?? '';
  if (slipsBetween(mode, 'plan') === 1) return { key: 'permissionMode', name: mode, meant: 'plan' };
  for (const key of ['disallowedTools', 'tools', 'permission'] as const) {
    for (const name of deniedNames({ [key]: fields[key] })) {
      const meant = meantName(name, mainNames);
      if (meant) return { key, name, meant };
    }
  }
  return undefined;
}

/** The names that have no effect. They are no error, since published roles name many tools of other agents. */
export function toolWarnings(fields: RoleFields): string[] {
  const warn = (list: string[], effect: string): string[] =>
    [...new Set(list)].filter(isUnknown).map((name) => {
      const meant = meantName(name, knownNames);
      if (name.includes('()')) return `a rule for some uses of "${name.replace('()', '')}" ${effect}.`;
      return `"${name}" is no tool that mu knows, so it ${effect}${meant ? `; did you mean "${meant}"?` : '.'}`;
    });
  const switchedOn = [...switchesOf(fields)].flatMap(([name, isOn]) => (isOn ? name : []));
  return [
    ...warn([...listedNames(fields), ...switchedOn], 'grants nothing'),
    ...warn(deniedNames(fields), 'takes nothing away'),
  ];
}

export function grantedTools(fields: RoleFields): Tool[] {
  const listed = listedNames(fields);
  const denied = deniedNames(fields);
  const switches = switchesOf(fields);
  const isDenied = (name: string): boolean => denied.includes(name);
  const isOpen = listed.includes('*');
  const isNamed = (name: string): boolean => listed.includes(name) || (isOpen && switches.get(name) === true);

  const grants = (tool: Tool): boolean => {
    const { main, minor } = names[tool];
    const isTakenAway = main.some(isDenied);
    // In opencode, the `edit` permission covers every tool that writes.
    if (isDenied(tool)) return false;
    if ([...main, ...(isTakenAway ? [] : minor)].some((name) => isNamed(name) && !isDenied(name))) return true;
    return isOpen && !isDenied('*') && !isTakenAway && (tool !== 'browser' || grants('web'));
  };
  const mayEdit = !fields.readOnly && fields.permissionMode?.toLowerCase() !== 'plan';
  return toolNames.filter((tool) => grants(tool) && (mayEdit || tool !== 'edit'));
}
