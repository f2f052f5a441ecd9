import { diffHeading, diffText, hunkText } from '../changes/diff-text';
import { FileReview } from '../changes/file-review';
import type { Review } from '../changes/review';
import { joinLines } from '../util/text';
import { type Change, sameContent, type Workspace } from '../workspace/workspace';

const MAX_REPORTED_LINES = 80;
const MAX_FILES_WITH_DIFFS = 5;

/** A new or deleted file is only named: the model has just written or read its content. */
function describeFile(file: FileReview, inFull = false): string {
  const diff = file.view(MAX_REPORTED_LINES);
  return inFull || diff.kind === 'modify' ? diffText(diff) : diffHeading(diff);
}

function describeRejected(file: FileReview): string[] {
  if (!file.decisions.includes('rejected')) return [];
  if (file.decisions.every((decision) => decision === 'rejected')) return [`All of ${file.path}`];
  const hunks = file.hunks.filter((_, index) => file.decisions[index] === 'rejected');
  return [file.path, ...hunks.map((hunk) => hunkText(file.hunkView(hunk, MAX_REPORTED_LINES)))];
}

async function describeWritten(
  change: Change,
  review: Review,
  workspace: Workspace,
): Promise<string> {
  const { path } = change;
  const proposed = review.file(path);
  const isRewritten = review.rewrites.has(path);
  const isMerged = proposed && !sameContent(proposed.change.base, change.base);
  const isAsProposed = proposed && !isMerged && sameContent(proposed.change.next, change.next);
  const landed = isAsProposed
    ? proposed
    : await FileReview.open(change, workspace.encoding(path), proposed?.twin);
  return joinLines(
    isRewritten && `The user rewrote your proposal for ${path}. This is what landed:`,
    describeFile(landed, isRewritten),
    isMerged && `The user changed other lines of ${path} meanwhile, and those are kept.`,
    workspace.unsaved().includes(path) &&
      `${path} has unsaved changes: commands see this edit only once the user saves.`,
  );
}

/** Tells the model exactly what landed, what did not, and what the user did to it. */
export async function reportSettlement(
  review: Review,
  written: Change[],
  workspace: Workspace,
  reason: string | undefined,
): Promise<string> {
  const because = reason && `Their reason: ${reason}`;
  const rejected = review.files.flatMap(describeRejected);
  if (written.length === 0 && rejected.length > 0) {
    return joinLines(
      'The user rejected this change. Nothing was written.',
      ...review.rewritten.map(
        (file) =>
          `They had rewritten your proposal for ${file.path}. Another try must start from their version:\n${diffText(file.view(Number.POSITIVE_INFINITY))}`,
      ),
      because,
    );
  }

  const landed: string[] = [];
  for (const change of written) landed.push(await describeWritten(change, review, workspace));
  return joinLines(
    written.length > 0 ? 'Applied:' : 'The files already have this content.',
    ...landed,
    rejected.length > 0 && 'The user rejected these parts, which were not written:',
    ...rejected,
    because,
  );
}

export function reportDrafted({ files, warnings, contested }: Review): string {
  const describe = (file: FileReview): string =>
    files.length > MAX_FILES_WITH_DIFFS ? diffHeading(file.view(0)) : describeFile(file);

  return joinLines(
    'In the draft:',
    ...files.map(describe),
    contested.length > 0 &&
      `Conflict: the user saved ${contested.join(', ')} while the command ran.`,
    ...warnings.map((warning) => `The user will be warned: ${warning}`),
  );
}
