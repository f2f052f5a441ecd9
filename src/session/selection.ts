import type { Review } from '../changes/review';
import type { UserMessage } from '../chat/events';
import { showsFailure, type Verdict } from '../checks/verdict';
import { verdictText } from '../checks/verdict-text';
import { inLine, joinLines } from '../util/text';

const MAX_NAMED_FILES = 20;

/** Tells the model what the user has left out of the draft, and how the checks did on the rest. */
export function selectionNote({ files }: Review, verdict: Verdict): string | undefined {
  const leftOut = files.flatMap(({ path, decisions }) => {
    const hunks = decisions.flatMap((decision, index) =>
      decision === 'rejected' ? index + 1 : [],
    );
    if (hunks.length === 0) return [];
    const which =
      hunks.length === decisions.length ? 'all' : `hunk ${hunks.join(', ')} of ${decisions.length}`;
    return `- ${inLine(path)}: ${which}`;
  });
  if (leftOut.length === 0) return undefined;
  const checks = verdict.checks.filter(showsFailure);
  return joinLines(
    'The user has unticked these parts of the draft. Your tools still show them, but Accept and the checks leave them out:',
    ...leftOut.slice(0, MAX_NAMED_FILES),
    leftOut.length > MAX_NAMED_FILES && `And ${leftOut.length - MAX_NAMED_FILES} more files.`,
    checks.length > 0 && `Without them:\n${verdictText({ status: verdict.status, checks })}`,
  );
}

/** Sends a draft back with the user's comments on it. */
export function reworkMessage(text: string): UserMessage {
  const request = 'Rework your draft as these comments on it say, and leave the rest as it is.';
  return { text, expanded: `${request}\n\n${text}`, attachments: [] };
}
