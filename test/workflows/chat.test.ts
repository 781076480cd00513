import { expect, test } from 'vitest';
import { step } from '../../lib/workflows/chat/step.ts';
import { findWorkflow } from '../../lib/workflows/index.ts';
import { add, agent, effect, mark, runWith, spec, start, stateWith } from './states.ts';

const plan = { primary: spec('primary'), opening: '', progressWakeMs: 0 };
const resting = agent(0, 'primary', 'completed', { retained: true, finishedAt: 100 });
const working = agent(1, 'subagent:a', 'running');
const finished = agent(2, 'subagent:b', 'completed', { finishedAt: 1000 });
const member = (kind, run, agents = []) => ({
  run: runWith({ kind, ...run }),
  agents,
  reporting: findWorkflow(kind).reporting,
});
const child = (kind, run = {}) => ({ children: [member(kind, { id: 'r2', ...run })] });
const reviewed = (findings) => child('review', { finishedAt: 1, own: { counts: { findings, gaps: 0 } } });
const wake = (at) => ({ type: 'wake', at });
const wakePrimary = effect('wakePrimary');

test.each([
  ['adds its primary', 'idle', { primary: undefined }, [add('primary')]],
  ['starts its primary', 'thinking', { primary: agent(0, 'primary', 'queued') }, [start(0)]],
  ['rests', 'idle', {}, []],
  ['thinks as soon as the primary has mail', 'idle', { primaryHasMail: true }, [mark({ phase: 'thinking' })]],
  ['waits for a sub-agent', 'idle', { agents: [working] }, [mark({ phase: 'waiting' })]],
  ['wakes the primary with the last result', 'waiting', { agents: [finished] }, [wakePrimary]],
  ['gathers results while others work', 'waiting', { agents: [working, finished], now: 1000 }, [wake(1250)]],
  ['delivers a result once', 'idle', { agents: [finished], delivered: new Set(['2@1000']) }, []],
  ['delivers one thing at a time', 'waiting', { agents: [finished], busy: true }, []],
  ['holds results back after Ctrl-C', 'idle', { agents: [finished], own: { muted: true } }, []],
  [
    'reports progress after a long wait',
    'waiting',
    { agents: [working], plan: { ...plan, progressWakeMs: 900 } },
    [wake(1000)],
  ],
  ['reports a hive as a whole', 'waiting', child('hive', { finishedAt: 1 }), [wakePrimary]],
  [
    'reports that a delegation is held',
    'waiting',
    child('delegation', { finishedAt: 1, held: 'no quota' }),
    [wakePrimary],
  ],
  ['reviews a turn when all is done', 'reviewing', { own: { turn: {} } }, [effect('reviewTurn')]],
  ['does not have the primary wait for a review', 'idle', child('review'), [mark({ phase: 'reviewing' })]],
  ['reports a review with findings', 'waiting', reviewed(1), [wakePrimary]],
  ['wakes nobody for a clean review', 'idle', reviewed(0), []],
  ['stays for a while when abandoned', 'idle', { abandonedAt: 200 }, [wake(60_200)]],
  ['then stops', 'idle', { abandonedAt: 200, now: 60_200 }, [mark({ ending: 'stopped' })]],
  ['ends only after its runs', 'idle', { ending: 'killed', ...child('hive') }, []],
  ['ends', 'idle', { ending: 'killed' }, [{ type: 'finish' }]],
])('a chat %s', (_, phase, { agents = [], children = [], ending = null, ...more }, actions) => {
  const family = [member('chat', {}, agents), ...children];
  const chat = { plan, primary: resting, primaryHasMail: false, family, delivered: new Set(), abandonedAt: null };
  expect(step(stateWith({ run: { phase, ending }, agents, ...chat, ...more }))).toMatchObject(actions);
});
