import { checkPatch } from '../../api/control.ts';
import { viewAgent } from '../../api/results.ts';
import { ensureRecovered } from '../../api/supervisor.ts';
import { findOneAgent } from '../../api/targets.ts';
import { mustReadAgent } from '../../store/agents.ts';
import { checkLines } from '../../tui/widgets/agent-text.ts';
import { MuError } from '../../util/errors.ts';
import { type CommonOptions, emit, paint, remark } from '../output.ts';

export async function check([id = '', command]: string[], options: CommonOptions): Promise<number> {
  if (command?.trim() === '') throw new MuError('usage', 'The command is empty; fill it in or leave it out.');
  await ensureRecovered();
  const agent = findOneAgent(id, ({ patch }) => patch !== null);
  for (const notice of await checkPatch(agent, command)) remark(notice);
  const view = viewAgent(mustReadAgent(agent));
  emit(options, [view], () => checkLines(view, paint));
  return view.check?.exitCode === 0 ? 0 : 1;
}
