import { statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { relocateEnvironment } from '../../lib/workspace/pool/relocate.ts';
import { contents, project, write } from './fixture.ts';

test('a pnpm-style workspace runs the code of the agent, and an install there leaves the user alone', async () => {
  const { top, root, sh, delegate } = await project({
    '.gitignore': 'node_modules\n.env*\nlocal/\n',
    '.worktreeinclude': '.env\nlocal/wanted\n',
    'packages/shared/index.js': 'module.exports = "user"',
    'packages/app/main.js': 'console.log(["shared", "absolute", "dep", "outside"].map(require).join())',
  });
  write(root, { 'node_modules/.pnpm/dep@1/node_modules/dep/index.js': 'module.exports = "dep"', '.env': 'KEY=1\n' });
  write(root, { '.env.production': '', 'local/wanted': 'wanted\n', 'local/other': '', 'packages/app/.env': 'KEY=2\n' });
  write(top, { 'outside/index.js': 'module.exports = "outside"' });
  sh(`mkdir packages/app/node_modules; cd packages/app/node_modules; ln -s ../../shared shared; ln -s ${root}/packages/shared absolute
      ln -s ../../../node_modules/.pnpm/dep@1/node_modules/dep dep; ln -s ../../../../outside outside`);
  const before = contents(root);
  const agent = await delegate(`sed -i s/user/agent/ packages/shared/index.js; node packages/app/main.js
    cat .env packages/app/.env local/*; test ! -e .env.production
    echo broken >> packages/app/node_modules/dep/index.js; touch node_modules/new; echo changed > .env`);
  expect(agent.output).toBe('agent,agent,dep,outside\nKEY=1\nKEY=2\nwanted\n');
  expect(agent.paths).toEqual(['packages/shared/index.js']);
  expect(contents(root)).toEqual(before);
});

test('copies stay in the pool, and only what either side changed is copied again', async () => {
  const { root, ws, sh, delegate } = await project({ '.gitignore': 'node_modules\n' });
  write(
    root,
    Object.fromEntries(['same', 'user', 'agent', 'gone', 'lost'].map((name) => [`node_modules/${name}/f`, 'one'])),
  );
  // The first copy may be within a clock tick of these writes, which rightly makes it suspect.
  await delegate('true');
  const first = await delegate(
    'cd node_modules; cp -p agent/f ../time; printf two > agent/f; touch -r ../time agent/f; rm -r lost ../time; mkdir extra',
  );
  const copiedAt = () => statSync(join(first.path, 'node_modules/same/f')).ctimeMs;
  const before = copiedAt();
  sh('cd node_modules; printf new > user/f; rm -r gone; mkdir added');
  expect(contents((await delegate('true')).path)).toEqual(contents(root));
  expect(copiedAt()).toBe(before);

  await delegate(`rm -r node_modules; ln -s ${root}/node_modules node_modules`);
  expect(contents((await delegate('true')).path)).toEqual(contents(root));
  expect(Object.keys(contents(root))).toContain('node_modules/same/f');
  sh('rm -r node_modules');
  expect((await delegate('ls', ws)).output).toBe('');
});

test("a virtualenv with an editable install imports the agent's code", { tags: 'system' }, async () => {
  const { root, ws, sh, start } = await project(
    {
      '.gitignore': '__pycache__\n*.egg-info\n',
      'src/app/__init__.py': 'WHO = "user"\ndef main(): print(WHO)\n',
      'test_app.py': 'import app\ndef test_who(): assert app.WHO == "agent"\n',
      'setup.py': `from setuptools import setup
setup(name="app", package_dir={"": "src"}, packages=["app"], entry_points={"console_scripts": ["app=app:main"]})`,
    },
    'mu home',
  );
  sh('/usr/bin/python3 -m venv --system-site-packages --without-pip .venv; .venv/bin/python setup.py -q develop');
  const agent = await start();
  agent.sh('sed -i s/user/agent/ src/app/__init__.py');
  expect(agent.sh('.venv/bin/app; . .venv/bin/activate; python -m pytest -q')).toMatch(/^agent\n.*1 passed/s);
  const activated = { ...ws, env: { ...ws.env, PATH: `${root}/.venv/bin:${ws.env.PATH}` } };
  const env = relocateEnvironment(activated, agent.worktree);
  expect((await execa('app', { env, extendEnv: false })).stdout).toBe('agent');
  expect(sh('.venv/bin/app')).toBe('user\n');
  expect((await agent.save()).paths).toEqual(['src/app/__init__.py']);
});

const includes = '.env\n# a comment\n\nlocal/* \n!local/other\ncafé\n';

test.each([
  ['LF', includes],
  ['CRLF', includes.replaceAll('\n', '\r\n')],
  ['CR', includes.replaceAll('\n', '\r')],
  ['a BOM', `\ufeff${includes}`],
  ['UTF-16LE', Buffer.from(`\ufeff${includes}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${includes}`, 'utf16le').swap16()],
])('a .worktreeinclude with %s names the same files', async (_, text) => {
  const { root, delegate } = await project({ '.gitignore': '.env*\nlocal/\ncafé\n', '.worktreeinclude': text });
  write(root, { '.env': '1', '.env.production': 'x', 'local/wanted': '2', 'local/other': 'x', café: '3' });
  expect((await delegate('cat .env* local/* caf*')).output).toBe('123');
});
