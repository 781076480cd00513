import type { Environment } from '../../util/environment.ts';
import { messageOf } from '../../util/errors.ts';
import { redact } from '../../util/redact.ts';
import type { Case, Decision, Ruling } from '../decisions.ts';
import { decideEmbedded } from '../embedded/decide.ts';
import { isAlwaysDelivered } from '../embedded/deliver.ts';
import { millisecondsSince } from '../embedded/opinion.ts';
import { headAndTail } from '../language/tokens.ts';
import { opinionFrom } from './answers.ts';
import type { ModelSettings } from './endpoint.ts';
import { requestFor } from './questions.ts';

const defaultTimeout = 5000;
const longestText = 8000;
const longestList = 500;

export async function decideByModel<D extends Decision>(
  cases: Case<D>[],
  settings: ModelSettings,
  env: Environment,
): Promise<Ruling<D>[]> {
  const start = performance.now();
  const open = (cases as Case[]).filter(needsModel);
  const reply = open.length > 0 ? await askModel(open, settings, env) : {};
  const ms = millisecondsSince(start);
  const rulings = (cases as Case[]).map(async (item) => {
    const embedded = await decideEmbedded(item);
    if (!needsModel(item)) return embedded;
    const opinion = reply.failure ?? opinionFrom(reply.answers, item, open.indexOf(item), embedded);
    if (typeof opinion === 'string') return { ...embedded, ms, fallback: `${settings.model} ${opinion}` };
    return { ...opinion, judge: settings.model, ms };
  });
  return Promise.all(rulings) as Promise<Ruling<D>[]>;
}

function needsModel(item: Case): boolean {
  return !(item.decision === 'hive.deliver' && isAlwaysDelivered(item.input.note.kind));
}

async function askModel(
  cases: Case[],
  settings: ModelSettings,
  env: Environment,
): Promise<{ answers?: unknown; failure?: string }> {
  const timeout = Math.ceil(settings.timeout ?? defaultTimeout);
  let signal: AbortSignal | undefined;
  try {
    const { ask } = await (settings.model === 'jev' ? import('./jev.ts') : import('./openai.ts'));
    const request = requestFor((await Promise.all(cases.map((item) => sanitize(item, env)))) as Case[]);
    signal = AbortSignal.timeout(timeout);
    return { answers: await ask(request, { settings: { ...settings, timeout }, env, signal }) };
  } catch (error) {
    if (signal?.aborted) return { failure: `timed out after ${timeout} ms` };
    // `fetch` keeps the reason in `cause`, and a server's error may quote the key.
    const reason = await redact(messageOf((error as Error).cause ?? error), env);
    return { failure: `failed: ${reason.slice(0, 200).replace(/\s+/g, ' ')}` };
  }
}

/** Redacts each text before clipping it, since half a secret would no longer be recognised. */
async function sanitize(value: unknown, env: Environment): Promise<unknown> {
  if (typeof value === 'string') return headAndTail(await redact(value, env), longestText);
  if (Array.isArray(value)) return Promise.all(value.slice(0, longestList).map((item) => sanitize(item, env)));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(async ([key, item]) => [key, await sanitize(item, env)]);
  return Object.fromEntries(await Promise.all(entries));
}
