import { expect, test } from 'vitest';
import { serveSite } from '../real/support/site.ts';
import { doing, sandbox } from '../support/sandbox.ts';

const use = (tool, input = {}) => ({ mcp: `browser_${tool}`, arguments: input });
const browsing = (...steps) => ['delegate', doing(...steps), '--role', 'browser'];
const browserProcesses = (box) => box.processes().filter(({ command }) => /browser\.cjs|chrom/.test(command));

test('works a local page, reaches no file and no other site, and is there again after `resume`', {
  tags: 'system',
}, async () => {
  const other = await serveSite({ address: '127.0.0.2' });
  const site = await serveSite({ elsewhere: other.url });
  // So long a path leaves no room for Chromium's socket.
  const box = sandbox({ config: { spares: { idle: '10m' } }, homeName: 'mu'.repeat(20) });
  const steps = [
    use('navigate', { url: site.url }),
    use('click', { target: 'button' }),
    use('click', { target: 'a' }),
    use('snapshot'),
    use('navigate', { url: `file://${box.repo}/a.txt` }),
    use('snapshot', { filename: 'page.md' }),
    use('file_upload', { paths: ['a.txt'] }),
    use('run_code_unsafe', { code: '() => 1' }),
    use('evaluate', { function: '() => 1' }),
  ];
  const [agent] = await box.json(browsing(...steps));
  const log = () => box.read(`${box.home}/agents/${agent.id}/events.jsonl`);
  expect(log()).toMatch(/visit 1.*sum 42.*for: url.*for: filename.*for: paths.*no tool browser_run_code/s);
  expect(agent).toMatchObject({ state: 'completed', denied: [`open ${other.url}`, expect.stringMatching(/evaluate/)] });
  expect(other.requests).toEqual([]);
  expect(box.git('-C', agent.cwd, 'status', '--short', '--ignored')).toBe('');
  expect(browserProcesses(box)).toEqual([]);

  const again = [use('navigate', { url: `${site.url}away` }), use('navigate', { url: site.url }), use('snapshot')];
  const [resumed] = await box.json(['resume', agent.id, doing(...again)]);
  expect(resumed.report).toContain('visit 1');
  // The redirect was followed, but the agent saw nothing of where it led.
  expect(log()).not.toContain(`Page URL: ${other.url}`);
});

test('asks in `ask` mode, and starts nothing for a refused action', { tags: 'system' }, async () => {
  const [box, site] = [sandbox(), await serveSite()];
  const steps = [use('navigate', { url: site.url }), use('click', { target: 'button' })];
  const [{ id }] = await box.json([...browsing(...steps), '--permissions', 'ask', '--detach']);
  for (const title of [`open ${site.url}`, 'browser_click {"target":"button"}']) {
    await box.whenAgent(id, ({ question }) => question?.title === title);
    expect(browserProcesses(box)).toEqual([]);
    await box.json(['deny', id, 'Not today.']);
  }
  expect(await box.json(['wait', id])).toMatchObject([{ report: expect.stringContaining('Not today.') }]);
  expect(site.requests).toEqual([]);
});

test('without Chromium, the browser role is an error and bees have no browser', async () => {
  const box = sandbox({ without: ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'] });
  expect(await box.mu(browsing())).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('needs Chromium') });
  await box.json(['hive', 'Why is login slow?', '--bee', 'a: one', '--bee', 'b: two']);
  expect(box.scriptedLog().find(({ type }) => type === 'session').mcpServers).toEqual([]);
});
