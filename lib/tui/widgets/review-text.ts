import { counted, plain } from '../../util/plain.ts';
import { type Finding, formatFinding, isSerious } from '../../workflows/review/findings.ts';
import type { ReviewVerdict } from '../../workflows/review/stored.ts';
import { dotted, indented, type Paint } from './style.ts';

/** Such as `2 findings confirmed · 1 dropped`. Only a review without gaps is ever said to have no findings. */
function reviewSummary({ findings, gaps, unverified, dropped }: ReviewVerdict): string {
  const confirmed = findings.length > 0 && `${counted(findings.length, 'finding')} confirmed`;
  return dotted(
    gaps.length > 0 && `Incomplete review: ${counted(gaps.length, 'gap')} in coverage`,
    confirmed || (gaps.length === 0 && 'No findings'),
    unverified.length > 0 && `${unverified.length} unverified`,
    dropped > 0 && `${dropped} dropped in validation`,
  );
}

/** Only a confirmed finding starts its line with `path:line:`. `locate` gives a path as the reader should see it. */
export function describeReview(review: ReviewVerdict, paint: Paint, locate = (path: string): string => path): string {
  const { findings, gaps, unverified } = review;
  const text = (finding: Finding): string => plain(formatFinding({ ...finding, path: locate(finding.path) }));
  const blocks = [
    ...findings.map((one) => text(one).replace(/^.*/, (head) => paint(isSerious(one) ? 'red' : 'bold', head))),
    ...unverified.map((one) => `${paint('yellow', 'Unverified:')} ${indented(text(one)).trimStart()}`),
    gaps.map((gap) => `${paint('yellow', 'Gap:')} ${plain(gap)}`).join('\n'),
    paint(gaps.length > 0 ? 'yellow' : findings.length > 0 ? 'bold' : 'green', reviewSummary(review)),
  ];
  return blocks.filter(Boolean).join('\n\n');
}
