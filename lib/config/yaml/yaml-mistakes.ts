import { type Document, isPair, visit, type YAMLError } from 'yaml';

export const quotingAdvice = 'put text that has ": " or starts with a symbol in quotes, and check the indentation';
const leadingBang = 'YAML reads a leading "!" as a tag; put the text in quotes';
const syntaxProblems: Record<string, string> = {
  TAB_AS_INDENT: 'this line is indented with a tab; use spaces',
  DUPLICATE_KEY: 'this key is given twice; remove one',
  MULTIPLE_DOCS: 'a second YAML document starts here; remove the "---" or split the file',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; use single quotes',
  TAG_RESOLVE_FAILED: leadingBang,
};
const proseKeys = ['instructions', 'focus', 'question', 'prompt', 'constraints'];

/** Text pasted from a page or a chat breaks in ways that the parser's own message does not explain. */
export function explainSyntaxError(flaw: YAMLError, line: string): string {
  if (line.startsWith('```')) return 'this Markdown fence is not YAML; remove the lines with ```';
  if (line.includes('\u00A0')) return 'this line has a no-break space; type an ordinary one';
  return syntaxProblems[flaw.code] ?? `invalid YAML (${flaw.message}); ${quotingAdvice}`;
}

/** Valid YAML that drops part of what was typed: `Fix issue #12`, `! grep TODO` or `&more`. */
export function findLostText(document: Document, text: string): [offset: number, problem: string] | undefined {
  let loss: [number, string] | undefined;
  visit(document, {
    Scalar(_, { range, type, source, tag, anchor }, ancestors) {
      const end = range?.[1] ?? 0;
      if (tag === '!') loss ??= [end, leadingBang];
      if (anchor && !text.includes(`*${anchor}`))
        loss ??= [end, 'YAML drops a word that starts with "&"; put the text in quotes'];
      if (type !== 'PLAIN' || !source || !text.startsWith(' #', end)) return;
      const isProse = proseKeys.includes(String(ancestors.findLast(isPair)?.key));
      const hugsWord = /\S/.test(text.charAt(end + 2));
      if (isProse ? hugsWord || !/[.!?]$/.test(source) : hugsWord && source.includes(' ')) {
        loss ??= [end, '" #" starts a comment and cuts this text short; put the text in quotes'];
      }
    },
  });
  return loss;
}
