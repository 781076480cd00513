// `review.auto`: each user turn is compared with the workspace as it began, and reviewed once.
import { loadConfig } from '../../config/config.ts';
import { inheritedOptions } from '../../planning/request.ts';
import { home } from '../../store/paths.ts';
import { toMuError } from '../../util/errors.ts';
import { clip } from '../../util/plain.ts';
import { redact } from '../../util/redact.ts';
import { paragraphs } from '../../workflows/brief.ts';
import { takeSnapshot } from '../../workspace/snapshot/snapshot.ts';
import type { Host } from '../live-run.ts';
import type { LiveChat } from './live-chat.ts';

const messageLength = 10_000;

function giveUp(chat: LiveChat, why: string): void {
  chat.markChat({ turn: undefined, unreviewed: { at: Date.now(), text: `This turn is not reviewed: ${why}` } });
}

/** A message that comes before the last turn was released extends that turn. After Ctrl-C it begins a new one. */
export async function beginTurn(chat: LiveChat, key: string, text: string): Promise<void> {
  const { env, record } = chat;
  const { repository, project } = record;
  const earlier = record.chat?.muted ? undefined : record.chat?.turn;
  try {
    if (!loadConfig(home(), project).review.auto) return record.chat?.turn && chat.markChat({ turn: undefined });
    if (!repository) return void (record.chat?.unreviewed || giveUp(chat, 'review.auto needs a git repository.'));
    const before = earlier?.before ?? (await takeSnapshot({ repository, home: home(), env })).tree;
    const request = paragraphs(earlier?.request, await redact(clip(text, messageLength), env));
    chat.markChat({ turn: { key, before, request } });
  } catch (error) {
    giveUp(chat, toMuError(error).message);
  }
}

/** The turn is forgotten here, so the corrective turn that may follow has no review of its own. */
export async function reviewTurn(chat: LiveChat, host: Host): Promise<void> {
  const { env, record, plan } = chat;
  const turn = record.chat?.turn;
  const options = inheritedOptions(record, plan.options);
  try {
    if (turn) await host.start({ key: turn.key, work: { kind: 'review', turn }, options, env }, true);
  } catch (error) {
    const { code, message } = toMuError(error);
    if (code !== 'nothing-to-do' && !record.ending) return giveUp(chat, message);
  }
  chat.markChat({ turn: undefined });
}
