export { hasUnappliedPatch, isPatchApplied } from '../workspace/result/status.ts';
