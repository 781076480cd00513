// `mu`: the chat, from taking the terminal to giving it back.

import type { ChatClient } from '../api/chat.ts';
import { currentAgents } from '../api/targets.ts';
import { followChat } from '../tui/chat/follow.ts';
import { AlternateScreen, InlineScreen } from '../tui/chat/screens.ts';
import { ChatSession } from '../tui/chat/session.ts';
import { Lifetime } from '../tui/terminal/lifetime.ts';
import { counted, listed } from '../util/plain.ts';
import { hasUnappliedPatch } from '../workspace/result/status.ts';
import { remark } from './output.ts';

/** Only the user's own quitting ends the chat. After a hang-up, a signal or an error the chat runs on. */
export async function runInteractive(
  client: ChatClient,
  { fullscreen, panes = true }: { fullscreen?: boolean; panes?: boolean },
): Promise<void> {
  const lifetime = new Lifetime();
  process.on('SIGHUP', lifetime.end);
  process.stdin.on('end', lifetime.end).on('error', lifetime.end);
  const screen = fullscreen ? new AlternateScreen() : new InlineScreen();
  const session = new ChatSession(client, screen, lifetime);
  const { model } = session;
  await followChat(client.run, {
    since: 0,
    panes,
    signal: lifetime.signal,
    onChange(runs, milestones) {
      session.update(runs, milestones);
      if (model.run.finishedAt !== null) lifetime.end();
    },
  }).catch(lifetime.fail);
  // Queued messages are sent first, since a write to a terminal that has hung up ends the process.
  if (!lifetime.userQuit) await session.sendQueued().catch(lifetime.fail);
  session.close();
  const hasEnded = lifetime.userQuit && (await client.quit());
  client.leave();
  lifetime.rethrow();
  const { length } = model.working;
  const ended = length > 0 ? `Ended ${counted(length, 'sub-agent')}; what was written is kept.\n` : '';
  const outcome = hasEnded
    ? ended
    : `The chat ${model.run.finishedAt === null ? 'goes on' : 'was ended from outside'}.\n`;
  const patches = model.runs
    .flatMap(({ run }) => currentAgents(run))
    .filter(hasUnappliedPatch)
    .map(({ id }) => String(id));
  const left =
    patches.length > 0 ? `The patches of ${listed(patches, 10)} are not in your files; see \`mu diff ID\`.\n` : '';
  remark(`\n${outcome}${left}\`mu --continue\` reopens this chat.`);
}
