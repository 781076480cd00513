import { expect, test } from 'vitest';
import { progressRows } from '../../lib/tui/widgets/progress-rows.ts';
import { unpainted } from '../../lib/tui/widgets/style.ts';
import { agent } from '../workflows/states.ts';

test('a queued task shows those of its needs that have not completed', () => {
  const agents = [
    agent(1, 'task:api', 'completed'),
    agent(2, 'task:import', 'running'),
    agent(3, 'task:docs', 'queued', { needs: ['task:api', 'task:import'] }),
    agent(4, 'task:client', 'queued', { needs: ['task:api'] }),
  ];
  const [, , docs, client] = progressRows(agents, 4, 0, unpainted);
  expect([docs, client]).toEqual([expect.stringMatching(/waits for import$/), expect.stringMatching(/queued$/)]);
});
