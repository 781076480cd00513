import { stringify } from 'yaml';
import { configFile, describeConfig } from '../../config/config.ts';
import { home } from '../../store/paths.ts';
import { plain } from '../../util/plain.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import { type CommonOptions, emit } from '../output.ts';

export function config(_: string[], options: CommonOptions): void {
  const settings = describeConfig(home(), projectRoot(process.cwd()));
  // `trusted` is printed as a comment, so that the output is a valid config.yaml.
  const { trusted, ...general } = settings;
  const heading = `# In force here, from ${configFile(home())} and the defaults.\n# trusted: ${trusted ?? 'as in each backend'}`;
  emit(options, [settings], () => plain(`${heading}\n${stringify(general).trimEnd()}`));
}
