import { envelope } from '../../util/envelope.ts';
import { paragraphs } from '../../util/plain.ts';
import type { Checked } from './stored.ts';

const closing =
  'Keep the intent of both sides, and do not weaken, skip or delete a test. Change nothing else. End with your report, and a COMMIT: line for the whole patch.';

/** An agent is told of the files with markers when it gets them. */
export function repairTask(failure: Checked | undefined): string {
  const situation =
    "The patch has been merged with the user's present files and other agents' work. You now have those files.";
  if (!failure)
    return paragraphs(
      `${situation} The merge has conflicts. For one in a lock file, take either side and run the package manager.`,
      closing,
    );
  return paragraphs(
    `${situation} They fail the check. Make it pass.`,
    envelope('check_output', { command: failure.command, exit_code: failure.exitCode }, failure.output),
    closing,
  );
}

export function workerTask(task: string, failure: Checked | undefined): string {
  return paragraphs(
    'You take over a patch that was written for this task:',
    envelope('context', { name: 'task' }, task.trim()),
    repairTask(failure),
  );
}
