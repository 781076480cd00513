const codes = {
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  inverse: [7, 27],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;

export type Tone = keyof typeof codes;
export type Paint = (tone: Tone, text: string) => string;

export const unpainted: Paint = (_tone, text) => text;
export const painted: Paint = (tone, text) => `\x1b[${codes[tone][0]}m${text}\x1b[${codes[tone][1]}m`;

export function paintFor(stream: { isTTY?: boolean }): Paint {
  return stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb' ? painted : unpainted;
}

const spinnerFrames = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
export const frameMs = 100;

export function spinner(now: number): string {
  return spinnerFrames[Math.floor(now / frameMs) % spinnerFrames.length] ?? '';
}

export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function indented(text: string, indent = '  '): string {
  return text.replace(/^(?=.)/gm, indent);
}

/** Only the last column may hold wide characters. `paintCell` gets each cell once it is padded. */
export function table(
  rows: string[][],
  paintCell: (cell: string, row: number, column: number) => string = (cell) => cell,
): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return rows.map((cells, row) =>
    cells
      .map((cell, column) =>
        paintCell(column === cells.length - 1 ? cell : cell.padEnd(widths[column] ?? 0), row, column),
      )
      .join('  ')
      .trimEnd(),
  );
}
