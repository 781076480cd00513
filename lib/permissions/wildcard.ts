/** Whether `pattern`, with `*` for any text, matches all of `text`. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [head = '', ...pieces] = pattern.split('*');
  const tail = pieces.pop();
  if (tail === undefined) return text === head;
  let at = head.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && at <= text.length - tail.length;
}

/** Whether the words begin as `pattern` does. In a pattern, `a|b` is either word and `*` any text. */
export function beginsWith(words: string[], pattern: string): boolean {
  const fits = (choices: string, word?: string): boolean =>
    word !== undefined && choices.split('|').some((choice) => matchesWildcard(choice, word));
  return pattern.split(' ').every((choices, index) => fits(choices, words[index]));
}
