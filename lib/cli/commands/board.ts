import { callingAgent } from '../../api/caller.ts';
import { ensureRecovered } from '../../api/supervisor.ts';
import { findRunId } from '../../api/targets.ts';
import { Board, boardReader, isBoardClosed, ledgerReader, type Note } from '../../store/board.ts';
import { inboxReader, readMark, writeMark } from '../../store/mail.ts';
import { agentPaths, runPaths } from '../../store/paths.ts';
import { ledgerText, noteText } from '../../tui/widgets/board-text.ts';
import { MuError } from '../../util/errors.ts';
import { type CommonOptions, emit, paint, remark } from '../output.ts';

type Options = CommonOptions & { follow?: boolean };

/** Prints what is there and, with `--follow`, what comes until the run ends. */
async function printAndFollow(
  run: string,
  folder: string,
  options: Options,
  printNewEntries: () => void,
): Promise<void> {
  if (!options.follow) return printNewEntries();
  await ensureRecovered();
  const { followFolders } = await import('../../api/follow.ts');
  const printUntilClosed = (): boolean => {
    // The end is checked first, so that nothing which came before it is missed.
    const closed = isBoardClosed(run);
    printNewEntries();
    return closed;
  };
  await followFolders(() => [folder, runPaths(run).board], printUntilClosed);
}

function printNotes(notes: Note[], options: CommonOptions): void {
  emit(options, notes, () => notes.map((note) => noteText(note, paint)));
}

export async function board([id]: string[], options: Options): Promise<void> {
  const run = findRunId(id);
  const [reader, all] = [boardReader(run), new Board()];
  await printAndFollow(run, runPaths(run).board, options, () => {
    const printed = all.notes.length;
    for (const entry of reader.read()) all.add(entry);
    printNotes(
      all.notes.slice(printed).map((note) => all.view(note)),
      options,
    );
  });
  if (all.notes.length === 0 && !options.json) remark(`The board of ${run} has no note.`);
}

export function ledger([id]: string[], options: Options): Promise<void> {
  const run = findRunId(id);
  const reader = ledgerReader(run);
  return printAndFollow(run, runPaths(run).folder, options, () => {
    const lines = [...reader.read()];
    emit(options, lines, () => lines.map((line) => ledgerText(line, paint)));
  });
}

export function inbox(_: string[], options: Options): Promise<void> {
  const agent = callingAgent();
  if (!agent)
    throw new MuError('usage', 'Only a command that mu runs has an inbox; `mu board` shows the notes of a run.');
  if (agent.id === undefined) throw new MuError('usage', 'Your notes reach you by themselves; go on with your task.');
  const reader = inboxReader(agent);
  let seen = 0;
  return printAndFollow(agent.run, agentPaths(agent).inbox, options, () => {
    const messages = [...reader.read()];
    const unread = messages.slice(Math.max(0, readMark(agent) - seen));
    seen += messages.length;
    if (unread.length === 0) return;
    // The mark comes first: a reader such as `head -1` may end its command as soon as it has the line.
    writeMark(agent, seen);
    printNotes(
      unread.flatMap(({ note }) => note ?? []),
      options,
    );
  });
}
