import { expect, test } from 'vitest';
import { step } from '../../lib/workflows/review/step.ts';
import { add, agent, background, effect, mark, spec, start, stateWith } from './states.ts';

const common = { title: 'it', request: '', files: [], diff: '', validator: spec('validator'), background, lessons: [] };
const quick = { ...common, lead: spec('reviewer:general'), specialists: [] };
const extended = { ...common, lead: spec('supervisor'), specialists: [spec('reviewer:review-tests')] };

const found = 'a.js:3: P1 It divides by zero';
const claim = { path: 'a.js', line: 3, priority: 'P1', claim: 'It divides by zero', evidence: '' };
const done = (id, part, report, more = {}) => agent(id, part, 'completed', { report, finishedAt: 5, ...more });
const reviewer = (report) => done(1, 'reviewer:general', report);
const team = (lead) => [done(1, 'supervisor', '', lead), done(2, 'reviewer:review-tests', found)];
const own = { vetting: { claims: [claim], gaps: [], after: 5 } };
const ends = (findings, gaps, more = {}) => [
  { type: 'save', changes: { counts: { findings: findings.length, gaps: gaps.length } } },
  { type: 'finish', result: { findings, gaps: gaps.map((text) => expect.stringContaining(text)), ...more } },
];

test.each([
  ['adds its reviewer', '', [], [add('reviewer:general')]],
  ['names its phase', '', [agent(1, 'reviewer:general', 'queued')], [mark({ phase: 'investigating' })]],
  ['starts its reviewer', 'investigating', [agent(1, 'reviewer:general', 'queued')], [start(1)]],
  ['needs no validator for no findings', 'investigating', [reviewer('NO FINDINGS')], ends([], [])],
  ['takes an unreadable answer for a gap', 'investigating', [reviewer('Looks good')], ends([], ['unreadable'])],
  ['has findings validated', 'investigating', [reviewer(found)], [add('validator')]],
  [
    'keeps what the validator confirms',
    'validating',
    [reviewer(found), done(2, 'validator', found)],
    ends([claim], []),
  ],
  [
    'drops what it does not',
    'validating',
    [reviewer(found), done(2, 'validator', 'NO FINDINGS')],
    ends([], [], { dropped: 1 }),
  ],
  [
    'leaves findings unverified if the validator fails',
    'validating',
    [reviewer(found), agent(2, 'validator', 'failed', { reason: 'timeout' })],
    ends([], ['timed out'], { unverified: [claim] }),
  ],
])('a quick review %s', (_, phase, agents, actions) => {
  expect(step(stateWith({ plan: quick, run: { phase }, agents }))).toMatchObject(actions);
});

test.each([
  [
    'adds the specialists that a command asks for',
    'studying',
    [done(1, 'supervisor', 'LAUNCH review-tests: none is new')],
    {},
    [add('reviewer:review-tests')],
  ],
  [
    'does not let a supervisor that worked alone vet itself',
    'studying',
    [done(1, 'supervisor', found, { retained: true })],
    {},
    [add('validator')],
  ],
  [
    'stores the claims before its supervisor vets them',
    'specialist review',
    team({ retained: true }),
    {},
    [{ type: 'save', changes: own }],
  ],
  ['then resumes the supervisor', 'vetting', team({ retained: true }), own, [effect('vet')]],
  ['turns to a validator if that session is gone', 'vetting', team({}), own, [add('validator')]],
  ['ends with what the supervisor confirms', 'vetting', team({ finishedAt: 9, report: found }), own, ends([claim], [])],
])('an extended review %s', (_, phase, agents, own, actions) => {
  expect(step(stateWith({ plan: extended, run: { phase }, agents, own }))).toMatchObject(actions);
});

test('a review that is ended before it begins has a gap', () => {
  expect(step(stateWith({ plan: quick, run: { ending: 'killed' } }))).toMatchObject(ends([], ['killed']));
});
