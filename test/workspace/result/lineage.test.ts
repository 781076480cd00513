import { expect, test } from 'vitest';
import { git } from '../../../lib/workspace/git.ts';
import { mergeTrees } from '../../../lib/workspace/patch/trees.ts';
import { findRepository } from '../../../lib/workspace/repository.ts';
import { latestOf } from '../../../lib/workspace/result/lineage.ts';
import { takeSnapshot } from '../../../lib/workspace/snapshot/snapshot.ts';
import { openStore } from '../../../lib/workspace/store.ts';
import { sandbox } from '../../support/sandbox.ts';

test('the latest of a diamond are its two sides, and a reader is passed over', () => {
  const agents = [
    { id: 1, to: 'a', chain: [] },
    { id: 2, to: 'b', chain: [1] },
    { id: 3, to: 'c', chain: [1] },
    { id: 4, to: null, chain: [1, 3] },
  ];
  expect(latestOf(agents).map(({ id }) => id)).toEqual([2, 3]);
});

test('the files of several agents are merged, with markers where they conflict', async () => {
  const box = sandbox();
  const ws = { repository: await findRepository(box.repo, box.env), home: box.home, env: box.env };
  const treeAfter = async (edits) => {
    box.git('clean', '-fq');
    for (const [path, content] of Object.entries({ 'a.txt': 'one\n', ...edits })) box.write(path, content);
    return (await takeSnapshot(ws)).tree;
  };
  const base = await treeAfter({});
  const sides = [
    await treeAfter({ 'a.txt': 'left\n' }),
    await treeAfter({ b: 'b' }),
    await treeAfter({ 'a.txt': 'right\n' }),
  ];
  const { tree, conflicts } = await mergeTrees(ws, base, sides);
  expect(conflicts).toEqual(['a.txt']);
  expect(await git(openStore(ws), ['show', `${tree}:a.txt`, `${tree}:b`])).toMatch(/^<{7}.*left.*right.*>{7}.*b$/s);
});
