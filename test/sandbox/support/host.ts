// Runs shell commands in one sandbox and prints what each gave, so that a test can do that as another user.
import { startSandbox } from '../../../lib/sandbox/start.ts';
import { findSealing } from '../../../lib/sandbox/trial.ts';
import { runProgram } from '../../../lib/util/run.ts';

async function main({ description, change, commands }) {
  const { method, problem } = await findSealing(description.env, description.hide);
  if (!method) throw new Error(problem);
  const sandbox = await startSandbox({ ...method, ...change }, description);
  const outputs = {};
  for (const [name, command] of Object.entries<string>(commands)) {
    const cwd = description.writable[0];
    const argv = sandbox.wrap(['sh', '-c', `echo started; ${command}`], { cwd });
    const { stdout, complaints } = await runProgram(argv, { cwd, env: sandbox.env, timeout: 20_000 });
    if (!stdout.includes('started')) throw new Error(complaints);
    outputs[name] = stdout.toString().replace('started', '').trim();
  }
  await sandbox.close();
  console.log(JSON.stringify({ method, outputs }));
}

void main(JSON.parse(process.argv[2]));
