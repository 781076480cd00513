import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyPatch } from '../../lib/workspace/apply.ts';
import { contents, lines, project, read } from './fixture.ts';

test('the agent sees staged, unstaged and untracked work, and the repository is only read', async () => {
  const { root, ws, sh, start } = await project({ 'a.txt': lines(), 'b.txt': 'b\n', gone: 'x', hidden: 'x' });
  sh(`echo stashed > b.txt; git stash -q
      sed -i 1s/.*/staged/ a.txt; git add a.txt; sed -i 20s/.*/unstaged/ a.txt
      echo new > untracked; echo soon > intended; git add -N intended; rm gone
      git update-index --assume-unchanged hidden; echo edited > hidden`);
  const before = contents(join(root, '.git'));
  const agent = await start();
  expect(contents(agent.path)).toEqual(contents(root));
  expect(agent.sh('git status -sb; git log --format=%s; git stash list; git remote')).toBe(
    '## main\n M a.txt\n D gone\n M hidden\n?? intended\n?? untracked\nfirst\n',
  );
  expect(agent.sh('git blame -s b.txt')).toBe(sh('git blame -s b.txt'));
  agent.sh('echo more >> b.txt');
  expect((await agent.save()).changed).toEqual([{ path: 'b.txt', added: 1, removed: 0 }]);
  expect(await applyPatch(ws, agent.dir)).toEqual({ outcome: 'applied', files: ['b.txt'], conflicts: [] });
  expect(read(root, 'b.txt')).toBe('b\nmore\n');
  expect(contents(join(root, '.git'))).toEqual(before);
});
