import fc from 'fast-check';
import { expect, test } from 'vitest';
import { widthOf, withoutPaint } from '../../lib/tui/widgets/cells.ts';
import { markdownRows, parseMarkdown } from '../../lib/tui/widgets/markdown.ts';
import { MarkdownStream } from '../../lib/tui/widgets/markdown-stream.ts';
import { painted, unpainted } from '../../lib/tui/widgets/style.ts';

const whole = (source: string, width = 40): string[] => markdownRows(parseMarkdown(source), width, unpainted);

function streamed(source: string, pieceLength: number): string[] {
  const rows: string[] = [];
  const stream = new MarkdownStream((tokens, joins) => {
    const own = markdownRows(tokens, 40, unpainted);
    rows.push(...(joins || rows.length === 0 || own.length === 0 ? own : ['', ...own]));
  });
  for (let at = 0; at < source.length; at += pieceLength) {
    stream.push(source.slice(at, at + pieceLength));
    stream.open();
  }
  stream.end();
  return rows;
}

const blocks = [
  '# A heading',
  'Some **bold**, `code` and a [link](https://example.com) in a line that must wrap.',
  '1. one\n2. two\n   - [x] nested 索引',
  '```js\nconst a = 1;\n\nconst b = a < 2 && a;\n```',
  '| File | Change |\n|---|---|\n| a.ts | a long description that needs a second row |',
  '> quoted &amp; <b>kept</b>',
];

test('lays out each kind of block', () => {
  expect(whole(blocks.join('\n\n')).map((row) => row.trimEnd())).toEqual([
    ...['A heading', ''],
    ...['Some bold, `code` and a link', '(https://example.com) in a line that', 'must wrap.', ''],
    ...['1. one', '2. two', '   • [x] nested 索引', ''],
    ...['  const a = 1;', '', '  const b = a < 2 && a;', ''],
    ...['File  Change', `────  ${'─'.repeat(34)}`, 'a.ts  a long description that needs a', '      second row', ''],
    '│ quoted & <b>kept</b>',
  ]);
});

test('a stream ends up as the whole text would, however it is cut', () => {
  fc.assert(
    fc.property(fc.shuffledSubarray(blocks), fc.integer({ min: 1, max: 30 }), (some, pieceLength) => {
      expect(streamed(some.join('\n\n'), pieceLength)).toEqual(whole(some.join('\n\n')));
    }),
    { numRuns: 40 },
  );
});

test('a long code block is settled in parts, and loses no line', () => {
  const lines = Array.from({ length: 2000 }, (_, index) => `# line ${index}${index % 7 ? '' : '\n'}`);
  const source = `\`\`\`\n${lines.join('\n')}\n\`\`\`\n\nafter`;
  expect(streamed(source, 333)).toEqual(whole(source));
});

test('no text gives an escape, a row that is too wide, or an error', () => {
  const piece = fc.constantFrom(
    ...'\x1b[2J \x1b]0;x\x07 \x9b &#27; ** ` ``` \n \n\n > - | --- [a]( ) 索 word'.split(' '),
    ' ',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      for (const row of markdownRows(parseMarkdown(pieces.join('')), 60, painted)) {
        expect(withoutPaint(row)).not.toMatch(/\p{Cc}/u);
        expect(widthOf(row)).toBeLessThanOrEqual(60);
      }
    }),
  );
  expect(streamed(`${'>'.repeat(3900)} deep`, 4000).join('')).toContain('deep');
});
