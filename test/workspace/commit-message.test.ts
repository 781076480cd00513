import { expect, test } from 'vitest';
import { parseCommitMessage } from '../../lib/workspace/result/commit-message.ts';

test.each([
  ['Done.\nCOMMIT: Add export', 'Add export'],
  ['COMMIT: feat: add export\nBecause.\n\n- and a list\n', 'feat: add export\n\nBecause.\n\n- and a list'],
  ['**Commit:** `Add export`', 'Add export'],
  ['```\nCOMMIT: Add export\n\nWhy.\n```\nThat is all.', 'Add export\n\nWhy.'],
  ['COMMIT: First\nCOMMIT: Second', 'Second'],
  ['COMMIT: Add export\nQUESTION: Which format?', 'Add export'],
  ['COMMIT: \x1b[31mAdd export', 'Add export'],
  ['Commit: 4f2a9c1 broke it', undefined],
  ['COMMIT: none, as nothing changed', undefined],
  ['I did not commit: that is yours.', undefined],
])('%j gives the message %j', (report, message) => {
  expect(parseCommitMessage(report)).toBe(message);
});
