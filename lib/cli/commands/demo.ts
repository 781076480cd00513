import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { refuseAgents } from '../../api/caller.ts';
import { MuError } from '../../util/errors.ts';
import { remove } from '../../util/files.ts';
import { packageRoot } from '../../util/package-root.ts';
import { shellQuote } from '../../util/plain.ts';
import { interrupted } from '../outcome.ts';
import { type CommonOptions, paint, print, remark } from '../output.ts';

const launcher = join(packageRoot, 'bin/mu.js');
const files = { 'add.sh': 'echo $(($1 - $2))\n', 'test.sh': 'test "$(sh add.sh 2 3)" = 5 && echo ok\n' };
const bees = ['--bee', 'tests: running the tests', '--bee', 'env: environment variables such as DATABASE_URL'];

const tour: [explanation: string, command: string[]][] = [
  [
    'The agent gets a worktree with your uncommitted work, and mu runs the check.',
    ['delegate', 'Fix add.sh so that test.sh passes', '--exec', 'sh $DEMO/worker.sh', '--check', 'sh test.sh'],
  ],
  ['Your files are as they were. The edit is a patch.', ['diff', '1']],
  ['It is merged in whole or not at all, and nothing is staged.', ['apply', '1']],
  [
    'In a hive, a judge passes findings between agents and turns a better one into a correction.',
    ['hive', 'Why do the tests fail in CI?', ...bees, '--exec', 'sh $DEMO/bee.sh', '--timeout', '30s'],
  ],
];

/** It has a MU_HOME, HOME and repository of its own, so it meets none of the user's agents or settings. */
export async function demo(_: string[], { json }: CommonOptions): Promise<number> {
  refuseAgents();
  const say = json ? remark : print;
  const scratch = mkdtempSync(join(tmpdir(), 'mu-demo-'));
  const cwd = join(scratch, 'repository');
  const { PATH, TERM, LANG, NO_COLOR } = process.env;
  const env = {
    PATH,
    TERM,
    LANG,
    NO_COLOR,
    HOME: scratch,
    MU_HOME: join(scratch, 'mu'),
    DEMO: join(packageRoot, 'config/demo'),
  };
  const run = execa({ cwd, env, extendEnv: false, stdin: 'ignore' });
  // Ctrl-C reaches the command that is running, and the scratch folder is still cleared away.
  let wasInterrupted = false;
  process.on('SIGINT', () => {
    wasInterrupted = true;
  });
  mkdirSync(cwd);
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    await run`git init -q`;
    await run`git add .`;
    await run`git -c user.name=demo -c user.email=demo@localhost commit -qm Start`;
    writeFileSync(join(cwd, 'NOTES'), '2 + 3 should be 5\n');
    say('This demo runs in a scratch repository. Its agents are shell commands, not models.');
    for (const [explanation, command] of tour) {
      say(`\n${paint('dim', `# ${explanation}`)}\n${paint('cyan', `$ mu ${command.map(shellQuote).join(' ')}`)}`);
      const args = [launcher, ...command, ...(json ? ['--json'] : [])];
      const { failed } = await run(process.execPath, args, { stdout: 'inherit', stderr: 'inherit', reject: false });
      if (wasInterrupted) return interrupted;
      if (failed)
        throw new MuError('failure', `The demo stopped at \`mu ${command[0]}\`; \`mu doctor\` says what is missing.`);
    }
  } finally {
    await run(process.execPath, [launcher, 'shutdown'], { reject: false });
    remove(scratch);
  }
  say('\nFor a real agent (`mu doctor` shows which are ready), type this in a repository of yours:\n');
  say('  mu delegate "make the tests pass" --check "npm test"');
  return 0;
}
