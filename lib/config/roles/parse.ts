import { readFileSync, statSync } from 'node:fs';
import { parse as parsePath } from 'node:path';
import { messageOf } from '../../util/errors.ts';
import { decodeText, FileError } from '../user-file.ts';
import { parseYamlFile, plainLines, type YamlFile } from '../yaml/yaml-file.ts';
import { grantedTools, misspeltDenial, toolWarnings } from './granted-tools.ts';
import { misspeltKey, roleKey } from './keys.ts';
import { quoteLooseText } from './loose-yaml.ts';
import { type Role, thinkingLevels } from './role.ts';
import { nearestLevels, type RoleFields, roleSchema } from './role-schema.ts';

export const maxRoleBytes = 256 * 1024;

export const isMarkdown = (file: string): boolean => /\.md$/i.test(file);
export const hasFrontMatter = (text: string): boolean => /^\s*---[ \t]*[\r\n]/.test(text);

export function readRoleBytes(file: string): Buffer {
  let problem = `it is over ${maxRoleBytes / 1024} KB, the limit for a role; shorten it`;
  try {
    const stats = statSync(file);
    if (!stats.isFile()) problem = "it is not a file; name a role's .yaml or .md file";
    else if (stats.size <= maxRoleBytes) return readFileSync(file);
  } catch (error) {
    problem = `it cannot be read (${messageOf(error)}); check its path and permissions`;
  }
  throw new FileError(file, null, problem);
}

function splitFrontMatter(text: string, file: string): { head: string; body: string } {
  if (!isMarkdown(file)) return { head: text, body: '' };
  const [, head, body = ''] = /^(\s*---[ \t]*\n(?:[^\n]*\n)*?)---+[ \t]*(?:\n(.*))?$/s.exec(text) ?? [];
  if (head) return { head, body };
  const problem = hasFrontMatter(text) ? 'its front matter never ends' : 'it has no front matter';
  throw new FileError(file, 1, `${problem}; put the keys between two lines of "---" at the top`);
}

function readFields(yaml: YamlFile): RoleFields {
  if (typeof yaml.value !== 'object' || Array.isArray(yaml.value)) {
    throw yaml.errorAt([], 'must hold keys such as description, tools and prompt');
  }
  const fields: Record<string, unknown> = {};
  for (const [written, value] of Object.entries(yaml.value ?? {})) {
    const key = roleKey(written);
    const meant = key ? undefined : misspeltKey(written);
    if (meant) throw yaml.errorAt([written], `is not a known key; did you mean "${meant}"?`);
    if (written === 'agent_card_url')
      throw yaml.errorAt([written], 'names a remote agent, which mu cannot run; remove the file');
    if (!key) continue;
    if (key in fields) throw yaml.errorAt([written], 'is given twice; remove one');
    if (key === 'tools' && value === null) {
      throw yaml.errorAt([written], 'is empty; list the tools, or remove the key to grant them all');
    }
    fields[key] = value;
  }
  const checked = yaml.check(roleSchema, fields);
  const denial = misspeltDenial(checked);
  if (denial) {
    const written = Object.keys(yaml.value ?? {}).find((key) => roleKey(key) === denial.key) ?? denial.key;
    throw yaml.errorAt([written], `has "${denial.name}", which takes no tool away; did you mean "${denial.meant}"?`);
  }
  return checked;
}

export function parseRole(text: string, file: string, warn?: (warning: string) => void): Role {
  const { head, body } = splitFrontMatter(plainLines(text), file);
  const fields = readFields(parseYamlFile(quoteLooseText(head), file));
  const description = fields.description?.trim() ?? '';
  const prompt = body.trim() || fields.prompt?.trim() || description;
  if (!prompt) throw new FileError(file, 1, 'the role has neither a prompt nor a description; write one');
  // opencode appends the thinking level to the model.
  const [model, variant] = (fields.model ?? '').trim().split('#');
  const level = fields.thinking ?? fields.effort?.toLowerCase() ?? variant ?? '';
  const tools = grantedTools(fields);
  if (warn) toolWarnings(fields).forEach(warn);
  return {
    name: fields.name ?? parsePath(file).name,
    description,
    tools,
    readOnly: !tools.includes('edit'),
    model: model && model.toLowerCase() !== 'inherit' ? model : null,
    thinking: thinkingLevels.find((known) => known === level) ?? nearestLevels[level] ?? null,
    prompt,
    file,
  };
}

export function readRoleFile(file: string, warn?: (warning: string) => void): Role {
  return parseRole(decodeText(readRoleBytes(file), file), file, warn);
}
