import type { FileDiff } from '../../changes/diff-view';
import type { FileReview } from '../../changes/file-review';
import { marksOn } from '../../proof/parts';
import type { Proof } from '../../proof/proof';
import { sum } from '../../util/lists';
import type { FileRow, ReviewView } from '../../webview/protocol';
import type { OpenReview } from './open-review';

const SMALL = { files: 5, lines: 120 };

const views = new WeakMap<FileReview, { diff: FileDiff; isGenerated: boolean }>();

function viewOf(file: FileReview): { diff: FileDiff; isGenerated: boolean } {
  const view = views.get(file) ?? { diff: file.view(), isGenerated: file.isGenerated };
  views.set(file, view);
  return view;
}

/**
 * A small change is unfolded from the start. In a later round, only what has changed since the last
 * look counts.
 */
function openAtFirst({ files, sinceLastLook }: OpenReview): FileReview[] {
  const news = files.filter(({ path }) => sinceLastLook?.changed.has(path));
  const wanted = (news.length > 0 ? news : files).filter((file) => !viewOf(file).isGenerated);
  const lines = sum(wanted.map(viewOf).map(({ diff }) => diff.added + diff.removed));
  return wanted.length <= SMALL.files && lines <= SMALL.lines ? wanted : [];
}

/** A review as its card shows it. A folded file's lines are not sent. */
export function reviewView(open: OpenReview, proof?: Proof): ReviewView {
  const { review, sinceLastLook, comments } = open;
  const unfolded = openAtFirst(open);
  const rows = open.files.map((file): FileRow => {
    const { diff, isGenerated } = viewOf(file);
    const isOpen = open.folds.get(file.path) ?? unfolded.includes(file);
    const known = sinceLastLook?.changed.get(file.path)?.hunks;
    const hunks = isOpen ? diff.hunks : [];
    return {
      ...diff,
      hunks,
      decisions: file.decisions,
      isOpen,
      isGenerated,
      isViewed: open.isViewed(file),
      isWarned: file.warnings.length > 0,
      testMark: proof?.tests.find(({ path }) => path === file.path),
      hunkMarks: marksOn(file, proof),
      isContested: Boolean(file.change.contested),
      newHunks: known && [...hunks.keys()].filter((index) => !known.has(file.hashOf(index))),
    };
  });
  const { id, key, warnings } = review;
  const hunks = open.files.flatMap((file) =>
    file.hunks.filter((_, index) => file.decisions[index] !== 'rejected'),
  );
  const kept = {
    added: sum(hunks.map(({ newStart, newEnd }) => newEnd - newStart)),
    removed: sum(hunks.map(({ oldStart, oldEnd }) => oldEnd - oldStart)),
  };
  return { id, key, rows, kept, warnings, comments, dropped: sinceLastLook?.dropped };
}
