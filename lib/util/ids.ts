import { AsyncLocalStorage } from 'node:async_hooks';

const prefix = new AsyncLocalStorage<string>();

/** A command that came over ssh prints ids as its caller must type them: `HOST:7` and `HOST:r3`. */
export const showingIdsOf = <T>(host: string | null, command: () => T): T =>
  prefix.run(host ? `${host}:` : '', command);

export const showId = (id: number | string): string => (prefix.getStore() ?? '') + id;

/** The host and its own id, if `word` is an id on another machine. */
export function splitId(word: string): { host: string; id: string } | undefined {
  const [, host, id] = /^#?(.+):(r?\d+)$/s.exec(word) ?? [];
  return host && id ? { host, id } : undefined;
}

const agentIds = /(?<=`mu [a-z]+ |\b[Aa]gents? (?:\d+, )*|^(?=\d+ (?:is|has) ))\d+\b(?!\S*:r?\d)/g;
const runIds = /(?<=^|[ (])r\d+\b(?!\S*:r?\d)/g;

/** Only for mu's own sentences, such as errors: an agent's text is never rewritten. */
export function withShownIds(sentence: string): string {
  return prefix.getStore() ? sentence.replace(agentIds, showId).replace(runIds, showId) : sentence;
}

/** For a result that is printed as JSON. A note, which has a `kind`, keeps its number. */
export function withShownIdFields(result: unknown): unknown {
  if (!prefix.getStore() || typeof result !== 'object' || result === null) return result;
  if (Array.isArray(result)) return result.map(withShownIdFields);
  const fields = Object.entries(result).map(([key, value]) => {
    if (['bees', 'notes', 'members', 'patches'].includes(key)) return [key, withShownIdFields(value)];
    if (['runs', 'kept', 'ended'].includes(key) && Array.isArray(value)) return [key, value.map(showId)];
    const isAgent = key === 'agent' || key === 'answeredBy' || (key === 'id' && !('kind' in result));
    if (key === 'id' && /^r\d+$/.test(String(value))) return [key, showId(String(value))];
    return [key, typeof value === (key === 'run' ? 'string' : isAgent && 'number') ? showId(value) : value];
  });
  return Object.fromEntries(fields);
}
