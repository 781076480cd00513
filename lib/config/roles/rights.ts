// Turns the tool lists and permission rules of Claude Code, opencode, pi and Gemini CLI into mu's six tools.
import { type Tool, toolNames } from './role.ts';
import type { RoleFields } from './role-schema.ts';

/** Lower case, without separators. Denying a `main` name takes the tool away; denying a `minor` one does not. */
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

const fold = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');

/** The names in a list or a string. `Bash(git diff:*)` becomes `bash()`. */
function namesIn(list: string | string[] | null | undefined): string[] {
  const text = [list ?? []].flat().join(',');
  return (text.replace(/\([^)]*\)/g, '()').match(/[^\s,]+/g) ?? []).map(fold);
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

export function grantedTools(fields: RoleFields): Tool[] {
  const { tools, allowedTools } = fields;
  const list = typeof tools === 'string' || Array.isArray(tools) ? tools : allowedTools;
  const listed = list == null ? ['*'] : namesIn(list).map((name) => name.replace('()', '').replace(/^all$/, '*'));
  const switches = switchesOf(fields);
  const disallowed = namesIn(fields.disallowedTools);
  const isDenied = (name: string): boolean => disallowed.includes(name) || switches.get(name) === false;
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
  const mayEdit = !fields.readOnly && fields.permissionMode !== 'plan';
  return toolNames.filter((tool) => grants(tool) && (mayEdit || tool !== 'edit'));
}
