// `review.auto`: each user turn is compared with the workspace as it began, and reviewed once.

import { loadConfig } from '../../config/config.ts';
import { home } from '../../store/paths.ts';
import { toMuError } from '../../util/errors.ts';
import { clip, paragraphs } from '../../util/plain.ts';
import { redact } from '../../util/redact.ts';
import { takeSnapshot } from '../../workspace/snapshot/snapshot.ts';
import type { ReviewWork } from '../review/stored.ts';
import type { ChatRun } from './chat.ts';
import { inheritedOptions } from './stored.ts';

const messageLength = 10_000;

function giveUp(chat: ChatRun, why: string): void {
  chat.save({ turn: undefined, unreviewed: { at: Date.now(), text: `This turn is not reviewed: ${why}` } });
}

/** A message that comes before the last turn was released extends that turn. After Ctrl-C it begins a new one. */
export async function beginTurn(chat: ChatRun, key: string, text: string): Promise<void> {
  const { env } = chat;
  const { repository, project } = chat.record;
  const earlier = chat.own.muted ? undefined : chat.own.turn;
  try {
    if (!loadConfig(home(), project).review.auto) return chat.own.turn && chat.save({ turn: undefined });
    if (!repository) return void (chat.own.unreviewed || giveUp(chat, 'review.auto needs a git repository.'));
    const before = earlier?.before ?? (await takeSnapshot({ repository, home: home(), env })).tree;
    const request = paragraphs(earlier?.request, redact(clip(text, messageLength), env));
    chat.save({ turn: { key, before, request } });
  } catch (error) {
    giveUp(chat, toMuError(error).message);
  }
}

/** The turn is forgotten here, so the corrective turn that may follow has no review of its own. */
export async function reviewTurn(chat: ChatRun): Promise<void> {
  const { env, record, plan, host } = chat;
  const { turn } = chat.own;
  const work: ReviewWork = { kind: 'review', turn };
  const options = inheritedOptions(record, plan.options);
  try {
    if (turn) await host.start({ key: turn.key, work, options, env }, true);
  } catch (error) {
    const { code, message } = toMuError(error);
    if (code !== 'nothing-to-do' && !record.ending) return giveUp(chat, message);
  }
  chat.save({ turn: undefined });
}
