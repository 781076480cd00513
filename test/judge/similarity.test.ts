import { expect, it } from 'vitest';
import { isDuplicate, rankRelevant } from '../../lib/judge/similarity.ts';

const note = 'The login query in auth.ts is slow and scans 400 rows of the table on each request';

it.each([
  [note.toUpperCase(), true],
  [note.replace('each', 'every'), true],
  [note.replace('400', '900'), false],
  [note.replace('auth.ts', 'user.ts'), false],
  [note.replace('is slow', "isn't slow"), false],
  [note.replace('slow', 'fast'), false],
  ['The fonts in auth.ts load 400 glyphs', false],
])('isDuplicate of "%s" is %s', (other, duplicate) => {
  expect(isDuplicate(note, other)).toBe(duplicate);
  expect(isDuplicate(other, note)).toBe(duplicate);
});

it('ranks only the relevant texts, best first', () => {
  const lessons = ['Use pnpm, never npm', 'Migrations need a rollback', 'Run database migrations in a transaction'];
  expect(rankRelevant('Add a database migration', lessons, 5)).toEqual([2, 1]);
  expect(rankRelevant('Add a database migration', lessons, 1)).toEqual([2]);
  expect(rankRelevant('Use a darker colour in the footer', lessons, 5)).toEqual([]);
  expect(rankRelevant('', lessons, 5)).toEqual([]);
});
