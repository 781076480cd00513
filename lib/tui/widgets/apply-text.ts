import type { Application } from '../../api/applying.ts';
import { cwdOrRoot, isInside } from '../../util/files.ts';
import { showId } from '../../util/ids.ts';
import { counted, listed, oneLine } from '../../util/plain.ts';
import { pathText } from './agent-text.ts';

export function applicationText(application: Application, undo = false): string {
  const { outcome, dryRun, root, files, conflicts, unmarked, branch, commit, install = [] } = application;
  const id = showId(application.id);
  const what = `${counted(files.length, 'file')}${root && !isInside(root, cwdOrRoot()) ? ` in ${pathText(root)}` : ''}`;
  const notes = new Map(
    Object.entries(unmarked ?? {}).map(([path, note]) => [path, ` has no markers: ${oneLine(note)}`]),
  );
  const marked = [
    notes.size > 0 ? 'conflicts in:' : 'conflict markers in:',
    ...conflicts.map((path) => `  ${pathText(path)}${notes.get(path) ?? ''}`),
  ].join('\n');
  const installLine =
    install.length > 0 ? `It changes ${oneLine(listed(install))}; install the dependencies again.\n` : '';
  const undoLine = `${installLine}To take it out again: mu apply ${id} --undo`;
  switch (outcome) {
    case 'applied':
      return dryRun ? `Patch ${id} would apply cleanly to ${what}.` : `Applied patch ${id} to ${what}.\n${undoLine}`;
    case 'marked':
      return dryRun
        ? `Patch ${id} would leave ${marked}`
        : `Applied patch ${id} to ${what}, with ${marked}\n${undoLine}`;
    case 'undone':
      return dryRun ? `Patch ${id} would come out of ${what} cleanly.` : `Took patch ${id} out of ${what}.`;
    case 'branched':
      return dryRun
        ? `Patch ${id} would go on ${branch} cleanly.`
        : `Committed patch ${id} to the ${typeof application.id === 'number' ? 'new ' : ''}branch ${branch} as ${commit?.slice(0, 12)}: ${what}.`;
    case 'already':
      return `Patch ${id} is ${undo ? 'not' : 'already'} applied; nothing was changed.`;
    case 'empty':
      return `Agent ${id} has no patch; nothing was changed.`;
    case 'in-place':
      return `Agent ${id} edited in place, so its changes are already in your files.`;
  }
}
