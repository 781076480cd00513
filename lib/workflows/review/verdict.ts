// From what a review's agents said to what stands.
import { posix } from 'node:path';
import type { AgentRecord } from '../../store/agent.ts';
import { oneLine } from '../../util/plain.ts';
import type { RunState } from '../step.ts';
import { type Finding, parseFindings } from './findings.ts';
import type { ReviewPlan, ReviewVerdict } from './stored.ts';

export interface Answer {
  claims: Finding[];
  gaps: string[];
}

function fromTop(given: string, agent: AgentRecord, { run, plan }: RunState<ReviewPlan>): string {
  const path = posix.normalize(given);
  const top = [agent.cwd, run.repository?.root].find((folder) => folder && path.startsWith(`${folder}/`));
  if (top) return path.slice(top.length + 1);
  const isChanged = (name: string): boolean => plan.files.some((file) => file.path === name);
  const unprefixed = path.replace(/^(?:[ab]|\/.*\/packet\/before)\//, '');
  return isChanged(unprefixed) && !isChanged(path) ? unprefixed : path;
}

/** What an agent that broke off had found by then still counts, beside the gap. */
export function answerOf(state: RunState<ReviewPlan>, agent: AgentRecord, mayBeSilent = false): Answer {
  const { id, label, role, reason, detail } = agent;
  const found = parseFindings(state.reportOf(agent) ?? '');
  const claims = (found ?? []).map((one) => ({ ...one, path: fromTop(one.path, agent, state) }));
  const who = `${label === role ? label : `${label} (${role})`}, agent ${id},`;
  if (agent.state !== 'completed') {
    const how = reason === 'timeout' ? 'timed out' : agent.state === 'failed' ? `failed (${reason})` : `was ${reason}`;
    return { claims, gaps: [`${who} ${how}. ${oneLine(detail ?? '', 300)}`.trim()] };
  }
  const unreadable = `${who} gave an unreadable answer, with neither a finding nor NO FINDINGS; \`mu show ${id}\` prints it.`;
  return { claims, gaps: found || mayBeSilent ? [] : [unreadable] };
}

const worstFirst = (findings: Finding[]): Finding[] =>
  findings.toSorted((a, b) => a.priority.localeCompare(b.priority));

export function distinct(findings: Finding[]): Finding[] {
  return [...new Map(findings.map((one) => [`${one.path}:${one.line} ${one.claim}`, one])).values()];
}

/** The claim that a validator's finding repeats, if any. It may put right a path that was cut short or had words before it. */
function claimBehind({ path, line, claim }: Finding, claims: Finding[]): Finding | undefined {
  const distance = (other: Finding): number => Math.abs(other.line - line);
  const inFile = claims
    .filter((other) => other.path === path || path.endsWith(`/${other.path}`) || other.path.endsWith(` ${path}`))
    .sort((a, b) => distance(a) - distance(b));
  return inFile.find((other) => other.claim === claim) ?? inFile[0];
}

/** Without a sound `check`, nothing is confirmed and nothing is dropped. */
export function verdictOf({ claims, gaps }: Answer, check?: Answer): ReviewVerdict {
  if (!check || check.gaps.length > 0)
    return { findings: [], gaps: [...gaps, ...(check?.gaps ?? [])], unverified: worstFirst(claims), dropped: 0 };
  const open = new Set(claims);
  const [findings, unverified]: [Finding[], Finding[]] = [[], []];
  for (const repeated of distinct(check.claims)) {
    const original = claimBehind(repeated, [...open]);
    // What only the validator has seen has had no second look, but must not vanish.
    if (original && open.delete(original))
      findings.push({ ...repeated, evidence: repeated.evidence || original.evidence });
    else unverified.push(repeated);
  }
  return { findings: worstFirst(findings), gaps, unverified: worstFirst(unverified), dropped: open.size };
}
