import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import pty from 'node-pty';
import { expect, test } from 'vitest';
import { doing, launcher, sandbox } from '../support/sandbox.ts';
import { atMost, cpuMs, fillRepository, quiet, row, rssMb } from './measure.ts';

const mb = (value) => `${value.toFixed(0)} MB`;

async function bareNodeMb() {
  const node = spawn(process.execPath, [
    '-e',
    'process.stdin.resume(); setTimeout(() => process.stdout.write("up"), 200)',
  ]);
  await once(node.stdout, 'data');
  const size = rssMb(node.pid);
  node.kill();
  return size;
}

test('memory over 100,000 events', async () => {
  const box = sandbox();
  fillRepository(box, 10_000);
  const bare = await bareNodeMb();
  const stages = [10_000, 40_000, 50_000];
  const steps = stages.flatMap((repeat, stage) => [
    { say: 'some words of an agent. ', repeat },
    { say: `stage ${stage}` },
    { waitFor: box.signalPath(`go${stage}`) },
  ]);
  const gate = box.gate('end');
  await box.json(['delegate', doing(...steps), '--detach']);
  const sizes = [];
  for (const stage of stages.keys()) {
    const { pid } = await box.whenAgent(1, ({ recent }) => recent.endsWith(`stage ${stage}`));
    await quiet(box);
    sizes.push({ runner: rssMb(pid), supervisor: rssMb(box.supervisorPid()) });
    box.signal(`go${stage}`);
  }
  await box.json(['delegate', 'print a lot', '--exec', `seq 1000000; echo printed; ${gate.command}`, '--detach']);
  const { pid } = await box.whenAgent(2, ({ recent }) => recent.includes('printed'));
  await quiet(box);
  for (const name of ['supervisor', 'runner']) {
    atMost(`Memory of the ${name}, after 100,000 events`, sizes[2][name], bare, 2, mb);
    row('The same after 10,000 and 50,000', `${mb(sizes[0][name])}, ${mb(sizes[1][name])}`);
  }
  atMost("Memory of a command's runner, after 1,000,000 lines", rssMb(pid), bare, 2, mb);
  await gate.open();
  await box.json(['wait', 1, 2]);
});

test('a command that prints 1 GB', async () => {
  const box = sandbox();
  const gate = box.gate('end');
  await box.json([
    'delegate',
    'print a lot',
    '--exec',
    `head -c 1000000000 /dev/zero | tr '\\0' x; echo printed; ${gate.command}`,
    '--detach',
  ]);
  const { pid } = await box.whenAgent(1, ({ recent }) => recent.includes('printed'));
  row("Peak memory of a command's runner, over 1 GB of output", mb(rssMb(pid, 'VmHWM')), mb(await bareNodeMb()));
  await gate.open();
  await box.json(['wait', 1]);
});

test('idle, with a spare and a dashboard', async () => {
  const box = sandbox({ config: { spares: { idle: '10m' } } });
  await box.json(['delegate', doing({ say: 'done' })]);
  const dashboard = pty.spawn(process.execPath, [launcher, 'dash'], { cwd: box.repo, env: box.env });
  await new Promise((resolve) => dashboard.onData(resolve));
  await pause(12_000);
  expect((await box.json(['doctor']))[0].spares).toHaveLength(1);
  await quiet(box);
  const own = box.processes().filter(({ command }) => /\.cjs|mu\.js/.test(command));
  const used = () => own.reduce((sum, { pid }) => sum + cpuMs(pid), 0);
  const [before, requests] = [used(), box.scriptedLog().length];
  await pause(20_000);
  const percent = (used() - before) / 200;
  expect(box.scriptedLog()).toHaveLength(requests);
  row(
    `CPU of mu's ${own.length} processes while idle, over 20 s`,
    `${percent.toFixed(2)}% of a core`,
    '',
    `target under 0.5%${percent < 0.5 ? '' : ', MISSED'}`,
  );
  dashboard.kill();
  await new Promise((resolve) => dashboard.onExit(resolve));
});
