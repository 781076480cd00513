import type { RunRecord } from '../../store/run.ts';
import { element, envelope } from '../../util/envelope.ts';
import { paragraphs } from '../../util/plain.ts';
import { formatFinding } from './findings.ts';
import { readReview } from './stored.ts';

/** A finished review, for the primary agent whose work it was. */
export function describeReview({ id, title }: RunRecord): string {
  const { findings, gaps } = readReview(id);
  const parts = findings.map((finding) => envelope('review_finding', {}, formatFinding(finding)));
  if (gaps.length > 0) parts.push(envelope('review_gaps', {}, gaps.join('\n')));
  return paragraphs(
    element('review_result', { id, of: title }, parts.join('\n')),
    'An independent review made these findings, and a second look confirmed them. Fix each one that holds, say why you leave any other, and then give your whole answer again. There is no second review.',
  );
}
