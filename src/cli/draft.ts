import { writeFile } from 'node:fs/promises';
import { gitPatch } from '../draft/patch';
import type { Session } from '../session/session';
import { settleDraft } from '../session/settle-draft';
import { plural } from '../util/text';
import { rootDir } from '../workspace/workspace';
import { stderr } from './terminal';

function printEvidence({ draft }: Session): void {
  for (const warning of draft.review?.warnings ?? []) stderr.line(`Warning: ${warning}`, 'yellow');
  for (const { status, run } of draft.evidence) {
    stderr.line(`Evidence: ${run.command}: ${status}`, status === 'passed' ? 'green' : 'yellow');
  }
}

/** Writes the draft as a patch, and leaves the workspace as it is. */
export async function exportDraft(session: Session, file: string): Promise<void> {
  const { review } = session.draft;
  const changes = review?.selection() ?? [];
  await writeFile(file, gitPatch(changes, rootDir(session.host.workspace)));
  printEvidence(session);
  for (const path of review?.contested ?? []) {
    stderr.line(`Conflict: ${path} changed meanwhile, and is left out of the patch.`, 'yellow');
  }
  stderr.line(
    `Wrote a patch of ${plural(changes.length, 'file')} to ${file}. The workspace is untouched.`,
  );
  await session.dropDraft();
}

/** Returns false if an accepted draft could not be written. */
export async function reviewDraft(session: Session, signal: AbortSignal): Promise<boolean> {
  const { review } = session.draft;
  if (!review) return true;
  const isYolo = session.host.settings().answers === 'yolo';
  printEvidence(session);
  const reason = isYolo ? undefined : await session.host.approver.review(review, signal);
  // An interrupted review decides nothing: the draft waits in the chat.
  if (signal.aborted) return true;
  review.decideRest(isYolo ? 'accepted' : 'rejected');
  const { settled, installs } = await settleDraft(session, reason, isYolo ? 'yolo' : 'user');
  for (const command of installs) {
    stderr.line(`The draft installed dependencies. To have them, run: ${command}`, 'yellow');
  }
  return settled;
}
