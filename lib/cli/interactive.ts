// `mu`: the chat, from taking the terminal to giving it back.

import type { ChatClient } from '../api/chat.ts';
import { currentAgents } from '../api/targets.ts';
import { hasUnappliedPatch } from '../store/patches.ts';
import { followChat } from '../tui/chat/follow.ts';
import { AlternateScreen, InlineScreen } from '../tui/chat/screens.ts';
import { ChatSession } from '../tui/chat/session.ts';
import { counted, listed } from '../util/plain.ts';
import { remark } from './output.ts';
import { Ending } from './screen.ts';

/** Only the user's own quitting ends the chat. After a hang-up, a signal or an error it runs on. */
export async function runInteractive(
  client: ChatClient,
  { fullscreen, panes = true }: { fullscreen?: boolean; panes?: boolean },
): Promise<void> {
  const ending = new Ending();
  let quits = false;
  const quit = (): void => {
    quits = true;
    ending.end();
  };
  process.on('SIGHUP', ending.end);
  process.stdin.on('end', ending.end).on('error', ending.end);
  const screen = fullscreen ? new AlternateScreen() : new InlineScreen();
  const session = new ChatSession(client, screen, { quit, fail: ending.fail });
  const { model } = session;
  await followChat(client.run, {
    since: 0,
    panes,
    signal: ending.signal,
    onChange(runs, milestones) {
      session.update(runs, milestones);
      if (model.run.finishedAt !== null) ending.end();
    },
  }).catch(ending.fail);
  // This comes first, since a write to a terminal that has hung up ends the process.
  if (!quits) await session.sendQueued().catch(ending.fail);
  session.close();
  if (quits) quits = await client.quit();
  else client.leave();
  ending.rethrow();
  const { length } = model.working;
  const ended = length > 0 ? `Ended ${counted(length, 'sub-agent')}; what was written is kept.\n` : '';
  const fate = quits ? ended : `The chat ${model.run.finishedAt === null ? 'goes on' : 'was ended from outside'}.\n`;
  const patches = model.runs
    .flatMap(({ run }) => currentAgents(run))
    .filter(hasUnappliedPatch)
    .map(({ id }) => String(id));
  const left =
    patches.length > 0 ? `The patches of ${listed(patches, 10)} are not in your files; see \`mu diff ID\`.\n` : '';
  remark(`\n${fate}${left}\`mu --continue\` reopens this chat.`);
}
