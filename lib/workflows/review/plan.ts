import type { AgentSpec } from '../../store/agent.ts';
import { readSpec } from '../../store/agents.ts';
import { agentPaths, home } from '../../store/paths.ts';
import { mustReadRun } from '../../store/runs.ts';
import { MuError } from '../../util/errors.ts';
import { clip, paragraphs } from '../../util/plain.ts';
import { redact } from '../../util/redact.ts';
import { changedFiles } from '../../workspace/patch/patch.ts';
import type { Workspace } from '../../workspace/repository.ts';
import {
  type Comparison,
  compareByPatch,
  compareWithCommit,
  findFork,
  writePacket,
} from '../../workspace/snapshot/packet.ts';
import { takeSnapshot } from '../../workspace/snapshot/snapshot.ts';
import { roleNamed, specFor, withOptions, withoutEdits } from '../agent-spec.ts';
import type { PlanContext } from '../plan-context.ts';
import type { Planned } from '../workflow.ts';
import { specialists } from './prompts.ts';
import type { ReviewPlan, ReviewRecord, ReviewWork } from './stored.ts';

const inlineLines = 200;
/** A minified file has few lines. */
const inlineCharacters = 50_000;
const requestLength = 20_000;

interface Subject extends Comparison {
  title: string;
  /** What the change was meant to do, as far as mu knows. */
  request: string;
  ifEmpty: string;
}

async function findSubject(ws: Workspace, { agent, base, turn }: ReviewWork): Promise<Subject> {
  if (turn) {
    const trees = { before: turn.before, after: await takeSnapshot(ws) };
    return { ...trees, title: 'the last turn', request: turn.request, ifEmpty: 'the turn changed nothing.' };
  }
  if (agent) {
    const trees = await compareByPatch(ws, agentPaths(agent).patch, mustReadRun(agent.run).snapshot);
    const title = `the patch of agent ${agent.id}`;
    return { ...trees, title, request: readSpec(agent).focus, ifEmpty: `${title} is empty.` };
  }
  if (base === undefined) {
    const ifEmpty = 'all work is committed; `mu review --base REF` reviews a branch.';
    return { ...(await compareWithCommit(ws)), title: 'uncommitted work', request: '', ifEmpty };
  }
  const { fork, messages } = await findFork(ws, base);
  const request = paragraphs(messages && 'The messages of its commits:', messages);
  const ifEmpty = `nothing has changed since this branch left ${base}.`;
  return { ...(await compareWithCommit(ws, fork)), title: `the work since ${base}`, request, ifEmpty };
}

function teamFor(context: PlanContext, cwd: string, { tier = context.config.review.tier }: ReviewWork) {
  const { config, options } = context;
  const onReviewModel = { ...context, config: { ...config, model: config.review.model ?? config.model } };
  const stated = { ...withOptions(context, {}), check: undefined, isolation: undefined };
  const member = (part: string, label: string, name: string): AgentSpec => {
    const role = withoutEdits(roleNamed(context, name));
    const identity = { part, label, focus: role.description, role, difficulty: null };
    return { ...specFor(onReviewModel, stated, identity), cwd, resumable: false, readsPacket: true };
  };
  const validator = member('validator', 'validator', 'review-validator');
  if (tier === 'quick')
    return { lead: member('reviewer:general', 'reviewer', options.role ?? 'reviewer'), validator, specialists: [] };
  const supervisor = member('supervisor', 'supervisor', options.role ?? 'review-supervisor');
  return {
    lead: supervisor.backend.kind === 'acp' ? { ...supervisor, resumable: true, tools: 'review' } : supervisor,
    validator,
    specialists: Object.entries(specialists).map(([name, label]) => member(`reviewer:${name}`, label, name)),
  };
}

export async function planReview(context: PlanContext, work: ReviewWork): Promise<Planned<ReviewPlan, ReviewRecord>> {
  const { repository, env, options, background } = context;
  if (!repository)
    throw new MuError(
      'usage',
      `git does not track ${options.cwd}, so there is no change to find; review a repository.`,
    );
  if ((options.models?.length ?? 0) > 1) throw new MuError('usage', 'A review runs on one model; give --model once.');
  const ws = { repository, home: home(), env };
  const subject = await findSubject(ws, work);
  const files = await changedFiles(ws, subject.before, subject.after.tree);
  if (files.length === 0) throw new MuError('nothing-to-do', `Nothing to review: ${subject.ifEmpty}`);
  // At the top of the repository, the paths that reviewers see are those of the diff.
  const team = teamFor(context, repository.root, work);
  const request = redact(clip(subject.request, requestLength), env);
  const { folder, diff } = await writePacket(ws, subject, request);
  const isShort = diff.length <= inlineCharacters && diff.trimEnd().split('\n').length < inlineLines;
  const lessons = context.lessonsFor(paragraphs(request, ...files.slice(0, 50).map(({ path }) => path)));
  return {
    plan: { ...team, title: subject.title, request, files, diff: isShort ? diff : null, background, lessons },
    title: subject.title,
    phase: '',
    snapshot: subject.after,
    packet: folder,
  };
}
