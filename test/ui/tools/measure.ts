// Prints the figures in docs/tmux.md. Time ends when tmux has the output.
import { once } from 'node:events';
import { appendFileSync, cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { readJson, writeJson } from '../../../lib/os/files.ts';
import { doing, sandbox } from '../../support/sandbox.ts';
import { tmuxIn } from '../../support/tmux.ts';

const streamer = `perl -e '$| = 1; for (;;) { print "word ", $i++, " of a stream\\n"; select undef, undef, undef, 0.02 }'`;
const event = (text) => `${JSON.stringify({ at: 0, type: 'text', text })}\n`;
const cpuMs = (pid) =>
  10 *
  readFileSync(`/proc/${pid}/stat`, 'utf8')
    .split(') ')[1]
    .split(' ')
    .slice(11, 13)
    .reduce((sum, ticks) => sum + Number(ticks), 0);
const memory = (pid) =>
  ['Rss', 'Pss'].map(
    (name) =>
      `${name} ${Number(new RegExp(`${name}: +(\\d+)`).exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]) >> 10} MB`,
  );

function spread(values) {
  const at = (share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)]?.toFixed(0);
  return `median ${at(0.5)}, p95 ${at(0.95)}, max ${at(1)} (n=${values.length})`;
}

async function cost(name, tmux, pane, pid) {
  let [output, before] = ['', cpuMs(pid)];
  const collect = (data) => (output += data);
  tmux.changes.on('change', collect);
  await sleep(5000);
  tmux.changes.off('change', collect);
  const writes = output.split('\n').filter((line) => line.startsWith(`%output ${pane} `));
  const bytes = writes.map((line) => Buffer.byteLength(line.replace(/^\S+ \S+ /, '').replace(/\\\d{3}/g, '.')));
  console.log(
    `${name}: CPU ${(cpuMs(pid) - before) / 50}%, ${memory(pid).join(', ')}; bytes a write: ${bytes.length > 0 ? spread(bytes) : 'none'}`,
  );
}

/** Each change has a character that was never on the screen before. */
async function latency(name, tmux, firstCharacter, change) {
  const times = [];
  for (let index = 0; index < 100; index++) {
    const mark = String.fromCodePoint(firstCharacter + index);
    await sleep(Math.random() * 60);
    const start = performance.now();
    change(mark);
    while (!(await once(tmux.changes, 'change'))[0].includes(mark));
    times.push(performance.now() - start);
  }
  console.log(`${name}, ms: ${spread(times)}`);
}

test('measure', async () => {
  const box = sandbox();
  await box.json(['delegate', 'Do nothing.', '--exec', 'true']);
  for (let run = 1000; run < 11_000; run++) {
    mkdirSync(join(box.home, `runs/r${run}/agents/${run}`), { recursive: true });
    cpSync(join(box.home, 'agents/1/state.json'), join(box.home, `runs/r${run}/agents/${run}/state.json`));
  }
  const tmux = await tmuxIn(box, { columns: 250, rows: 70 });
  const started = performance.now();
  tmux.mu('dash');
  await tmux.shows('%0', 'Subagents');
  console.log(`first frame with 10,000 stored agents: ${(performance.now() - started).toFixed(0)} ms`);
  const { pid } = box.processes().find(({ command }) => command.endsWith('/mu dash '));
  await sleep(1000);
  await cost('dashboard, nothing running', tmux, '%0', pid);

  await box.json(['delegate', doing({ hang: true }), '--detach'], { env: tmux.env });
  const pane = await tmux.titled(/^#2 .* running/);
  await cost('dashboard, one silent agent', tmux, '%0', pid);
  await cost('its pane', tmux, pane, tmux.format('#{pane_pid}', pane));
  tmux.run('kill-window', '-t', pane);

  const [transcript, state] = ['events.jsonl', 'state.json'].map((name) => join(box.home, 'agents/2', name));
  appendFileSync(
    transcript,
    Array.from({ length: 100_000 }, (_, index) => event(`line ${index} of a long transcript\n`)).join(''),
  );
  tmux.press('%0', '1');
  await tmux.shows('%0', 'line 99999');
  await box.json(['delegate', ...Array(16).fill('Stream words.'), '--exec', streamer, '--jobs', 16, '--detach']);
  await tmux.until(() => tmux.screen().match(/of a stream/g)?.length === 16);
  await cost('dashboard, 16 agents streaming', tmux, '%0', pid);
  await latency('a new line of the transcript', tmux, 0x100, (mark) => appendFileSync(transcript, event(`${mark}\n`)));
  await latency("a change in an agent's state", tmux, 0x410, (activity) =>
    writeJson(state, { ...readJson<object>(state), activity }),
  );
});

test('start', async () => {
  const box = sandbox();
  const tmux = await tmuxIn(box, { columns: 250, rows: 70 });
  const times = { '--no-panes': [], '--json': [] };
  for (let round = 0; round < 15; round++)
    for (const [flag, list] of Object.entries(times)) {
      await sleep(400);
      const start = Date.now();
      const [{ report }] = await box.json(['delegate', 'Tell the time.', '--exec', 'date +%s%3N', flag], {
        env: tmux.env,
      });
      list.push(Number(report) - start);
    }
  console.log(
    `until a command runs, ms: with panes ${spread(times['--json'])}; without ${spread(times['--no-panes'])}`,
  );
});
