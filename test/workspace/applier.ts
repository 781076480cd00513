// Applies a patch in a process of its own, which it kills outright at a change to the file system,
// given by its number or its path.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { applyPatch } from '../../lib/workspace/apply/apply.ts';
import { undoPatch } from '../../lib/workspace/apply/undo.ts';

const { ws, dir, undo, dieAt, saveAt } = JSON.parse(process.argv[2] ?? '');
let steps = 0;
for (const name of ['renameSync', 'linkSync', 'mkdirSync', 'rmdirSync', 'rmSync', 'writeFileSync'] as const) {
  const real = fs[name] as (...args: unknown[]) => unknown;
  Object.assign(fs, {
    [name](...args: unknown[]) {
      if (++steps === dieAt || String(args[0]) === dieAt) process.kill(process.pid, 'SIGKILL');
      if (String(args[0]) === saveAt) fs.appendFileSync(`${ws.repository.root}/z`, ', saved meanwhile');
      return real(...args);
    },
  });
}
syncBuiltinESMExports();
await (undo ? undoPatch : applyPatch)(ws, dir).then(
  () => console.log(steps),
  (error) => console.log(error.message),
);
