import { mkdirSync, renameSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { MuError } from '../util/errors.ts';
import { remove, unlessMissing, writeJson } from '../util/files.ts';
import { findProgram } from '../util/find-program.ts';
import { withLock } from '../util/lock.ts';
import { adapterFolder, findNode } from './locate.ts';
import { presetOf, presets } from './preset.ts';
import { type BackendContext, installCommand } from './resolve.ts';

const installTimeoutMs = 600_000;

/** Installs the tested version beside its final place and renames it, so half an install is never found. */
export async function installAdapter(name: string, { home, env }: BackendContext): Promise<void> {
  const preset = presetOf(name);
  if (!preset) throw new MuError('usage', `mu cannot install "${name}"; name ${Object.keys(presets).join(', ')}.`);
  const npm = findProgram('npm', env);
  if (!npm) throw new MuError('failure', `npm is needed to install ${name}; put it on PATH and try again.`);
  const PATH = `${dirname(findNode(name, preset, env))}${delimiter}${env.PATH}`;
  const folder = adapterFolder(home, name);
  const [draft, old] = [`${folder}.draft`, `${folder}.old`];

  await withLock(`${folder}.lock`, async () => {
    for (const leftover of [draft, old]) remove(leftover);
    mkdirSync(draft);
    writeJson(join(draft, 'package.json'), { private: true, dependencies: { [preset.package]: preset.version } });
    const result = await execa(npm, ['install', '--prefix', draft, '--no-audit', '--no-fund', '--loglevel=error'], {
      cwd: draft,
      env: { ...env, PATH },
      extendEnv: false,
      stdin: 'ignore',
      timeout: installTimeoutMs,
      reject: false,
    });
    if (result.failed) {
      remove(draft);
      const cause = result.stderr.split('\n').slice(0, 3).join(' ') || result.shortMessage;
      const next = `run \`${installCommand(name)}\` again once that is fixed`;
      throw new MuError('failure', `npm could not install ${preset.package}@${preset.version} (${cause}); ${next}.`);
    }
    unlessMissing(() => renameSync(folder, old));
    renameSync(draft, folder);
    remove(old);
  });
}
