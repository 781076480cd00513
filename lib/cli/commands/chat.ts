import { ChatClient } from '../../api/chat.ts';
import { checkBrief } from '../../api/control.ts';
import { MuError } from '../../util/errors.ts';
import { type OutputFormat, runHeadless } from '../headless.ts';
import { warnOfUnreadPipe, wordsOrStdin } from '../input.ts';
import { isInteractive } from '../screen.ts';
import { type StartFlags, startOptions, withAdapter } from './start.ts';

export interface ChatFlags extends StartFlags {
  print?: string;
  outputFormat?: OutputFormat;
  continue?: boolean;
  fullscreen?: boolean;
}

/** A chat keeps what it was started with, but for the mode and constraints, which can change while it runs. */
const fixedAtStart = ['model', 'role', 'thinking', 'subagentModel', 'context', 'additionalDirectory', 'allow'] as const;

async function openChat(flags: ChatFlags, title: string): Promise<ChatClient> {
  const { print, outputFormat, continue: continues, fullscreen, ...rest } = flags;
  const options = await startOptions(rest);
  if (!continues) return withAdapter(() => ChatClient.start(options, { title, hasPrimary: true }));
  const fixed = fixedAtStart
    .find((name) => flags[name] !== undefined)
    ?.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
  if (fixed) throw new MuError('usage', `A continued chat keeps its --${fixed}; leave it out, or start a new chat.`);
  const client = await ChatClient.continueLast(options);
  if (options.permissions) await client.adjust({ permissions: options.permissions });
  for (const constraint of options.constraints ?? []) await client.adjust({ constraint });
  return client;
}

export async function chat(_: string[], flags: ChatFlags): Promise<unknown> {
  if (flags.print === undefined) {
    if (!isInteractive(flags))
      throw new MuError('usage', 'The chat needs a terminal; `mu -p PROMPT` runs without one.');
    if (flags.outputFormat)
      throw new MuError('usage', '--output-format is for `mu -p PROMPT`; add -p, or leave it out.');
    const [client, { runInteractive }] = await Promise.all([openChat(flags, ''), import('../interactive.ts')]);
    return runInteractive(client, flags);
  }
  const prompt = await wordsOrStdin([flags.print]);
  checkBrief(prompt, 'prompt');
  if (!flags.context?.includes('-')) warnOfUnreadPipe();
  const format = flags.outputFormat ?? (flags.json ? 'json' : 'text');
  return runHeadless(() => openChat(flags, prompt), prompt, { format, panes: flags.panes !== false });
}
