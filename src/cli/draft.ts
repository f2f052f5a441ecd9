import { writeFile } from 'node:fs/promises';
import { leftText, reachedText, stepText } from '../chat/last-steps-text';
import { needsVerdict } from '../chat/turn-summary';
import type { Verdict } from '../checks/verdict';
import { verdictText } from '../checks/verdict-text';
import { gitPatch } from '../draft/patch';
import { reworkMessage } from '../session/selection';

import type { Session } from '../session/session';

import { inLine, plural } from '../util/text';
import { rootDir } from '../workspace/workspace';
import { Prompter } from './prompter';
import { stderr } from './terminal';
import { printVerdict } from './verdict';

function printWarnings({ draft, chat }: Pick<Session, 'draft' | 'chat'>): void {
  const reached = reachedText(chat.ledger.reached);
  if (reached) stderr.line(`Warning: ${reached}`, 'yellow');
  for (const warning of draft.review?.warnings ?? [])
    stderr.line(`Warning: ${inLine(warning)}`, 'yellow');
}

/** Returns the verdict on the selection as it is now, and prints it unless the user knows it. */
async function judgeAgain(
  { evidence, draft }: Pick<Session, 'draft' | 'evidence'>,
  known?: Verdict,
): Promise<Verdict> {
  await evidence.refresh();
  const { verdict } = evidence;
  const isNews = !known || verdictText(known) !== verdictText(verdict);
  if (isNews && needsVerdict(verdict, draft.paths)) printVerdict(verdict);
  return verdict;
}

/** Writes the draft as a patch, and returns the verdict on that. */
export async function exportDraft(
  session: Pick<Session, 'chat' | 'draft' | 'draftWork' | 'evidence' | 'host'>,
  file: string,
): Promise<Verdict> {
  const { review } = session.draft;
  review?.leaveOutContested();
  const changes = review?.selection() ?? [];
  const verdict = await judgeAgain(session, session.chat.ledger.turn.verdict);
  const { outcome } = session.chat.events.findLast((event) => event.type === 'end') ?? {};
  if (!review && outcome !== 'finished') {
    stderr.line(`Nothing was drafted, so ${file} is left as it was.`);
    return verdict;
  }
  await writeFile(file, gitPatch(changes, rootDir(session.host.workspace)));
  printWarnings(session);
  for (const path of review?.contested ?? []) {
    stderr.line(
      `Conflict: ${inLine(path)} changed meanwhile, and is left out of the patch.`,
      'yellow',
    );
  }
  for (const command of session.chat.ledger.installs)
    stderr.line(leftText({ kind: 'install', command }), 'yellow');
  stderr.line(`Wrote a patch of ${plural(changes.length, 'file')} to ${file}.`);
  await session.draftWork.drop();
  return verdict;
}

export function leaveOutConflicts({
  chat,
  draft: { review },
}: Pick<Session, 'chat' | 'draft'>): void {
  for (const path of review?.contested ?? [])
    chat.tellUser(`Conflict: ${inLine(path)} changed meanwhile, and is left out.`);
  review?.leaveOutContested();
}

function printKept({ chat }: Pick<Session, 'chat'>): void {
  stderr.line(`The draft is kept. To review it: redline --resume ${chat.id}`, 'dim');
}

/** Only a person takes these steps. Without one, they are named. */
async function offerLastSteps(
  { chat, draftWork }: Pick<Session, 'chat' | 'draftWork'>,
  prompter: Prompter | undefined,
  signal: AbortSignal,
): Promise<void> {
  const chosen: number[] = [];
  for (const [index, step] of chat.ledger.lastSteps.entries()) {
    if (prompter) stderr.line(stepText(step), 'cyan');
    else stderr.line(leftText(step), 'yellow');
    if ((await prompter?.choose('Do it for real? [y]es, [n]o: ', 'yn', signal)) === 'y')
      chosen.push(index);
  }
  if (chat.ledger.lastSteps.length === 0 || signal.aborted) return;
  await draftWork.takeLastSteps(chosen);
  // A step that failed is asked about again, so that the user can mend its cause first.
  if (prompter && !signal.aborted) await offerLastSteps({ chat, draftWork }, prompter, signal);
}

/** Returns the verdict on what was accepted, or undefined if that could not be written. */
export async function reviewDraft(
  session: Pick<
    Session,
    'chat' | 'draft' | 'draftWork' | 'evidence' | 'host' | 'send' | 'checkNow'
  >,
  signal: AbortSignal,
  known?: Verdict,
): Promise<Verdict | undefined> {
  const { review } = session.draft;
  if (!review) return session.chat.ledger.turn.verdict;
  const isYolo = session.host.settings().answers === 'yolo';
  const shown = isYolo ? known : await judgeAgain(session, known);
  printWarnings(session);
  const { approver } = session.host;
  const prompter = approver instanceof Prompter && !isYolo ? approver : undefined;
  const judged = shown && needsVerdict(shown, session.draft.paths) ? shown : undefined;
  const { reason, comments = [] } = (await prompter?.reviewDraft(review, judged, signal)) ?? {};
  if (comments.length > 0 && !signal.aborted) {
    const { outcome } = await session.send(reworkMessage(comments.join('\n\n')));
    // What was accepted in passing is about the draft as it was.
    session.draft.review?.reopen();
    return outcome === 'finished'
      ? reviewDraft(session, signal, session.chat.ledger.turn.verdict)
      : session.evidence.verdict;
  }
  // An interrupted review decides nothing: the draft waits in the chat.
  if (signal.aborted || !(isYolo || review.isDecided)) {
    printKept(session);
    return session.evidence.verdict;
  }
  // Without --yolo, the prompter has already named each conflict.
  if (isYolo) leaveOutConflicts(session);
  review.decideRest('accepted');
  let verdict = await judgeAgain(session, shown);
  if (prompter && verdict.status === 'stale' && review.selection().length > 0) {
    const isTested =
      (await prompter.choose('Test this selection first? [y]es, [n]o: ', 'yn', signal)) === 'y';
    if (isTested) await session.checkNow();
    verdict = await judgeAgain(session, verdict);
    const isDoubtful = isTested && verdict.status !== 'passed';
    if (
      signal.aborted ||
      (isDoubtful &&
        (await prompter.choose('Apply it all the same? [y]es, [n]o: ', 'yn', signal)) !== 'y')
    ) {
      session.draft.review?.decide('pending');
      printKept(session);
      return verdict;
    }
  }
  const settled = await session.draftWork.settle(reason, isYolo ? 'yolo' : 'user');
  if (settled) await offerLastSteps(session, prompter, signal);
  return settled ? verdict : undefined;
}
