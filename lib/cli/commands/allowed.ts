import { readAllowedHosts, setHostAllowed } from '../../store/allowed-hosts.ts';
import { MuError } from '../../util/errors.ts';
import { oneLine } from '../../util/plain.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { type CommonOptions, emit, remark } from '../output.ts';

export function allowed(_: string[], options: CommonOptions): void {
  const hosts = readAllowedHosts(projectRoot(process.cwd()));
  const rows = hosts.map((host) => ({ host }));
  emit(options, rows, () => hosts.map((host) => oneLine(host)));
  if (hosts.length === 0 && !options.json)
    remark('No host is remembered for this repository; `mu approve ID --always` remembers one.');
}

export async function rm([host = '']: string[], options: CommonOptions): Promise<void> {
  const project = projectRoot(process.cwd());
  if (!readAllowedHosts(project).includes(host))
    throw new MuError('not-found', `${oneLine(host)} is not remembered here; \`mu allowed\` lists the hosts that are.`);
  await setHostAllowed(project, host, false);
  allowed([], options);
}
