import { loadConfig } from '../../config/config.ts';
import { roleFileToEdit } from '../../config/roles/edit.ts';
import { findRole, loadRoles } from '../../config/roles/load.ts';
import { readRoleFile } from '../../config/roles/parse.ts';
import type { Role } from '../../config/roles/role.ts';
import { home } from '../../store/paths.ts';
import { prepareHome } from '../../store/runs.ts';
import { table } from '../../tui/widgets/style.ts';
import { MuError, toMuError } from '../../util/errors.ts';
import { readText, remove } from '../../util/files.ts';
import { oneLine, plain } from '../../util/plain.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { type CommonOptions, emit, paint, remark, tellError } from '../output.ts';

const rolePaths = (): string[] => loadConfig(home(), projectRoot(process.cwd())).roles.paths;
const describeTools = ({ tools, readOnly }: Role): string =>
  `${tools.join(', ') || 'no tools'}${readOnly ? ' (read-only)' : ''}`;

function view({ name, description, tools, readOnly, model, thinking, prompt, file }: Role): Role {
  return { name, description, tools, readOnly, model, thinking, prompt, file };
}

function describeRole(role: Role): string {
  const { name, description, model, thinking, file, prompt } = role;
  const facts = [
    ['tools', describeTools(role)],
    ['model', model ?? "the session's"],
    ['thinking', thinking ?? 'by the task'],
    ['file', file],
  ];
  return [
    `${paint('bold', oneLine(name))}: ${plain(description)}`,
    plain(table(facts).join('\n')),
    plain(prompt).trim(),
  ].join('\n\n');
}

export function roles([name]: string[], options: CommonOptions): void {
  if (name !== undefined) {
    const role = findRole(home(), rolePaths(), name);
    emit(options, [view(role)], () => describeRole(role));
    return;
  }
  const { roles: all, problems } = loadRoles(home(), rolePaths());
  const rows = all.map((role) => [
    oneLine(role.name),
    role.readOnly ? 'reads' : 'edits',
    role.source,
    oneLine(role.description, 110),
  ]);
  emit(options, all.map(view), () => table(rows));
  for (const { file, line, message } of problems) remark(`${file}${line ? `:${line}` : ''}: ${message}`);
}

export function check(files: string[], options: CommonOptions): number {
  let exitCode = 0;
  for (const file of files) {
    try {
      const role = readRoleFile(file, (warning) => remark(`${file}: ${warning}`));
      emit(options, [view(role)], () => plain(`${file}: ${role.name}, with ${describeTools(role)}`));
    } catch (error) {
      tellError(options, toMuError(error));
      exitCode = 2;
    }
  }
  return exitCode;
}

export async function edit([name = '']: string[], options: CommonOptions): Promise<number> {
  const editor = process.env.EDITOR || process.env.VISUAL || (process.stdin.isTTY && 'vi');
  if (!editor) throw new MuError('usage', 'There is no terminal for an editor; run this at one, or set EDITOR.');
  prepareHome();
  const { file, draft } = roleFileToEdit(home(), rolePaths(), name);
  // The editor runs in a shell, as git's does, so that the variable may hold arguments.
  const { execa } = await import('execa');
  const { failed } = await execa('/bin/sh', ['-c', `${editor} "$@"`, 'editor', file], {
    stdio: 'inherit',
    reject: false,
  });
  // An untouched template would be a role that tasks are routed to, and an untouched copy would miss upgrades.
  const isUntouched = draft !== undefined && readText(file) === draft;
  if (isUntouched) remove(file);
  if (failed) throw new MuError('failure', `The editor "${editor}" failed; set EDITOR to one that works.`);
  if (isUntouched) {
    remark('Nothing was changed, so no role file was made.');
    return 0;
  }
  return check([file], options);
}
