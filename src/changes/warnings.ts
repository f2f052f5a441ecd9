import type { FileReview } from './file-review';

const MIN_LINES_TO_SHRINK = 40;

/** What a reviewer could miss in this file's diff. */
export function warningsAbout({ path, before, after, change }: FileReview): string[] {
  const shrinks =
    change.next.kind === 'file' &&
    before.length >= MIN_LINES_TO_SHRINK &&
    after.length < before.length / 2;
  return shrinks ? [`${path} shrinks from ${before.length} lines to ${after.length}.`] : [];
}
