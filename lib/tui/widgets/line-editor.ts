// An input of one or more lines, as pure functions of its state and a key.

import type { Key } from '../terminal/keys.ts';
import { graphemes, graphemeWidth, widthOf } from './cells.ts';
import type { Paint } from './style.ts';

export interface Editor {
  /** The text on each side of the cursor. */
  before: string;
  after: string;
  /** The inputs before and after the one that is shown, oldest first. Up and Down step through them. */
  history: string[];
  future: string[];
}

export interface Cursor {
  row: number;
  column: number;
}

export const newEditor = (history: string[] = []): Editor => ({ before: '', after: '', history, future: [] });
export const textOf = ({ before, after }: Editor): string => before + after;

/** How far a key reaches from the cursor, in code units: negative is backward. */
type Distance = (editor: Editor) => number;

const lineBefore = ({ before }: Editor): string => before.slice(before.lastIndexOf('\n') + 1);
const characterBack: Distance = ({ before }) => -(graphemes(before.slice(-64)).at(-1)?.length ?? 0);
const characterForward: Distance = ({ after }) => graphemes(after.slice(0, 64))[0]?.length ?? 0;
const wordBack: Distance = ({ before }) => -(/\S*\s*$/.exec(before.slice(-500))?.[0].length ?? 0);
const wordForward: Distance = ({ after }) => /^\s*\S*/.exec(after)?.[0].length ?? 0;
const lineStart: Distance = (editor) => -lineBefore(editor).length;
const lineEnd: Distance = ({ after }) => `${after}\n`.indexOf('\n');

function moved(editor: Editor, by: number): Editor {
  const [text, at] = [textOf(editor), editor.before.length + by];
  return { ...editor, before: text.slice(0, at), after: text.slice(at) };
}

const move = (distance: Distance) => (editor: Editor) => moved(editor, distance(editor));
const erase = (distance: Distance) => (editor: Editor) => {
  const { before, after } = moved(editor, distance(editor));
  return distance(editor) < 0 ? { ...editor, before } : { ...editor, after };
};

/** To the same column of the line above or below. */
function toLine(editor: Editor, by: number): Editor {
  const start = move(lineStart)(moved(editor, by));
  const passed = graphemes(start.after.slice(0, lineEnd(start))).slice(0, graphemes(lineBefore(editor)).length);
  return moved(start, passed.join('').length);
}

function up(editor: Editor): Editor {
  if (editor.before.includes('\n')) return toLine(editor, lineStart(editor) - 1);
  const before = editor.history.at(-1);
  if (before === undefined) return editor;
  return { before, after: '', history: editor.history.slice(0, -1), future: [textOf(editor), ...editor.future] };
}

function down(editor: Editor): Editor {
  if (editor.after.includes('\n')) return toLine(editor, lineEnd(editor) + 1);
  const [before, ...future] = editor.future;
  return before === undefined ? editor : { before, after: '', history: [...editor.history, textOf(editor)], future };
}

const bindings: [keys: string, change: (editor: Editor) => Editor][] = [
  ['left ctrl-b', move(characterBack)],
  ['right ctrl-f', move(characterForward)],
  ['ctrl-left alt-left alt-b', move(wordBack)],
  ['ctrl-right alt-right alt-f', move(wordForward)],
  ['home ctrl-a', move(lineStart)],
  ['end ctrl-e', move(lineEnd)],
  ['backspace', erase(characterBack)],
  ['delete ctrl-d', erase(characterForward)],
  ['ctrl-w alt-backspace', erase(wordBack)],
  ['alt-d', erase(wordForward)],
  ['ctrl-u', erase(lineStart)],
  ['ctrl-k', erase(lineEnd)],
  ['up ctrl-p', up],
  ['down ctrl-n', down],
  ['alt-enter ctrl-j', (editor) => ({ ...editor, before: `${editor.before}\n` })],
];

/** Enter and Ctrl-C are the caller's to handle, with `textOf` and `cleared`. */
export function edit(editor: Editor, { name, text }: Key): Editor {
  if (text) return { ...editor, before: editor.before + text };
  return bindings.find(([keys]) => keys.split(' ').includes(name))?.[1](editor) ?? editor;
}

/** An empty input, with the present text as the newest of its history. */
export function cleared(editor: Editor): Editor {
  const text = textOf(editor);
  const all = [...editor.history, ...editor.future.slice(0, -1)].filter((earlier) => earlier !== text);
  return newEditor(text.trim() ? [...all, text] : all);
}

interface InputRows {
  rows: string[];
  cursor: Cursor;
}

/** The input after its prompt, in at most `height` rows around the cursor. */
export function editorRows(editor: Editor, prompt: string, width: number, height: number): InputRows {
  const indent = widthOf(prompt);
  const rows = [prompt];
  let column = indent;
  const put = (text: string): Cursor => {
    for (const one of graphemes(text.replaceAll('\t', '    '))) {
      // The last column is left for the cursor.
      if (one === '\n' || column + graphemeWidth(one) >= width) {
        rows.push(' '.repeat(indent));
        column = indent;
      }
      if (one === '\n') continue;
      rows[rows.length - 1] += one;
      column += graphemeWidth(one);
    }
    return { row: rows.length - 1, column };
  };
  const cursor = put(editor.before);
  put(editor.after);
  const top = Math.max(0, cursor.row + 1 - height);
  return { rows: rows.slice(top, top + height), cursor: { ...cursor, row: cursor.row - top } };
}

/** The input of a chat or a pane, which shows `hint` while it is empty. */
export function promptRows(editor: Editor, hint: string, width: number, height: number, paint: Paint): InputRows {
  const { rows, cursor } = editorRows(editor, `${paint('cyan', '›')} `, width, height);
  return { rows: textOf(editor) ? rows : [rows[0] + paint('dim', hint)], cursor };
}
