import { expect, test } from 'vitest';
import { listClaims } from '../../lib/workspace/pool/slots.ts';
import { doing, sandbox, scripted } from '../support/sandbox.ts';
import { clocked, ms, row } from './measure.ts';

const [runs, tasksPerRun] = [50, 20];

test('a thousand resumable agents', { timeout: 1_800_000 }, async () => {
  const box = sandbox({ config: { backends: { scripted: scripted('--reopens') } } });
  const tasks = Array.from({ length: tasksPerRun }, (_, n) => doing({ write: `${n}.txt`, content: 'x\n' }));
  for (let run = 0; run < runs; run++) await box.json(['delegate', ...tasks]);
  await box.json(['gc']);
  const held = () => [box.processes().filter(({ pid }) => pid !== box.supervisorPid()), listClaims(box.home)];
  await expect.poll(held).toEqual([[], []]);
  row(
    `${runs * tasksPerRun} resumable agents: processes, worktrees held`,
    held()
      .map(({ length }) => length)
      .join(', '),
  );
  const resuming = async () => {
    const [agent] = await box.json(['resume', 1, doing({ read: '0.txt' })]);
    expect(agent).toMatchObject({ report: expect.stringMatching(/x\s*$/), notices: [] });
  };
  row('Resuming the oldest of them, from the command to its result', ms(await clocked(resuming)));
});
