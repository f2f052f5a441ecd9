import * as vscode from 'vscode';
import { currentState } from '../../changes/changeset';
import { textOf } from '../../changes/text-of';
import type { AttemptChat } from '../../chat/events';
import { isUnfinished } from '../../chat/state';
import { MAX_ATTEMPTS } from '../../proof/ranking';
import { compareAttempts } from '../../session/attempts';
import { taskMessage } from '../../session/slash';
import { onAbort } from '../../util/async';
import { Problem } from '../../util/errors';
import { oneLine, plural } from '../../util/text';
import type { AttemptView } from '../../webview/protocol';
import { type FileState, sameState } from '../../workspace/workspace';
import type { Models } from '../host/models';
import type { ModelChoice } from '../host/settings';
import type { OpenFolders } from '../open-folders';
import { readingUri } from '../reading';
import { withoutIcons } from '../report';
import type { Chats } from './chats';
import type { OpenChat } from './open-chat';
import { haveChecks } from './proof';

/** Asks for the model of each attempt. An undefined entry stands for the model in use. */
async function chooseModels(models: Models): Promise<(ModelChoice | undefined)[] | undefined> {
  const kept = models.chosen.kept.slice(0, MAX_ATTEMPTS);
  const picked = await vscode.window.showQuickPick(
    [
      ...[2, 3, 4].map((count) => ({
        label: `${count} attempts`,
        description: withoutIcons(models.name ?? ''),
        count,
      })),
      ...(kept.length > 1 ? [{ label: 'One for each of several models…', count: 0 }] : []),
    ],
    { title: 'Run it several times, and compare the drafts by evidence' },
  );
  if (!picked || picked.count > 0) return picked && Array.from({ length: picked.count });
  const items = kept.map((choice) => ({
    label: withoutIcons(choice.model),
    description: withoutIcons(choice.baseUrl),
    choice,
  }));
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'The models to compare',
    canPickMany: true,
  });
  return chosen?.length ? chosen.map(({ choice }) => choice) : undefined;
}

/** The user has backed out, and the message goes back into the box without a word. */
export class BackedOut extends Error {}

/** Runs a message in several new chats, and ranks their drafts in this one. */
export function sendAsAttempts(
  parent: OpenChat,
  text: string,
  { models, folders }: { models: Models; folders: OpenFolders },
): Promise<void> {
  const { session, chat } = parent;
  return parent.sendWith(text, async (attachments) => {
    session.activity.assertIdle();
    if (parent.mode === 'read-only')
      throw new Problem('Attempts make changes. Choose another mode first.');
    if (session.draft.exists)
      throw new Problem(
        "Attempts start from your files. Accept or reject this chat's draft first.",
      );
    if (parent.attempts.some((open) => open && /^(ready|failing)$/.test(open.state)))
      throw new Problem('The earlier attempts still have drafts. Dismiss them first.');
    const choices = await chooseModels(models);
    if (!choices || !(await haveChecks(parent))) throw new BackedOut();

    const message = await taskMessage(text, session.host);
    const title = oneLine(text, 60);
    const chats: AttemptChat[] = [];
    for (const [index, choice] of choices.entries()) {
      const open = await folders.chats.get();
      open.setMode(parent.mode);
      open.setReviewMode('draft');
      open.chat.emit({ type: 'title', title: `Attempt ${index + 1}: ${title}` });
      open.chat.emit({ type: 'user', ...message, attachments });
      chats.push({
        chat: open.chat.id,
        model: choice?.model ?? models.name ?? '',
        baseUrl: choice?.baseUrl,
      });
    }
    if (!chat.ledger.requests[0]) chat.emit({ type: 'title', title });
    chat.tellUser(`${plural(choices.length, 'attempt')}, each in a chat of its own: ${title}`);
    chat.emit({ type: 'attempts-started', chats });
    await runAttempts(parent, models, true);
  });
}

/** Ranks a chat's attempts as they stand, or first takes those that have not finished to their end. */
export function runAttempts(parent: OpenChat, models: Models, goesOn: boolean): Promise<void> {
  const { session, chat } = parent;
  return session.activity.occupy(async (signal) => {
    const entrants = chat.ledger.attemptChats.map(({ model, baseUrl }, index) => {
      const open = parent.attempts[index];
      if (!open) throw new Problem(`Attempt ${index + 1} has been deleted. Dismiss the attempts.`);
      open.modelChoice = models.chosen.kept.find(
        (one) => one.model === model && one.baseUrl === baseUrl,
      );
      return { open, session: open.session, model };
    });
    const due = entrants.filter(
      ({ open }) => isUnfinished(open.state) && (goesOn || open.session.isInTurn),
    );
    const stopListening = onAbort(signal, () => entrants.map((one) => one.session.stop()));
    for (const { open } of entrants) open.isCompeting = true;
    try {
      if (!signal.aborted) await Promise.all(due.map((one) => one.session.resume()));
      const ranked = signal.aborted ? [] : await compareAttempts(entrants, signal);
      // A comparison that was cut short would rank them by who came first.
      if (!signal.aborted) chat.emit({ type: 'attempts', ranked });
    } finally {
      stopListening();
      for (const { open } of entrants) open.isCompeting = false;
    }
  });
}

/** Gives each attempt as its own chat stands, the best first once they are ranked. */
export function attemptsView({ chat: { ledger, events }, attempts }: OpenChat): AttemptView[] {
  const rankedAt = ledger.attempts[0] && events.findLast(({ type }) => type === 'attempts')?.at;
  // A ranking says nothing of an attempt that has worked on since.
  const isCurrent =
    rankedAt &&
    attempts.every(
      (open) => (open?.chat.events.findLast(({ type }) => type === 'reply')?.at ?? 0) <= rankedAt,
    );
  const views = ledger.attemptChats.map(({ chat, model }, index): AttemptView => {
    const open = attempts[index];
    const state = open?.state;
    const call =
      state === 'working' && open?.chat.events.findLast((event) => event.type === 'call');
    const activity = open?.session.prover.isRunning ? 'Proving' : call ? call.title : undefined;
    const ranked = isCurrent ? ledger.attempts.find((one) => one.chat === chat) : undefined;
    return {
      chat,
      model,
      number: index + 1,
      state,
      isUnfinished: state !== undefined && isUnfinished(state),
      activity,
      ranked,
    };
  });
  const rankOf = ({ ranked }: AttemptView): number =>
    ranked ? ledger.attempts.indexOf(ranked) : 0;
  return views.sort((a, b) => rankOf(a) - rankOf(b));
}

/** Shows how the files would differ between two attempts. */
export async function diffAttempts(parent: OpenChat): Promise<void> {
  const all = attemptsView(parent);
  const pairs = all.flatMap((left, index) =>
    all.slice(index + 1).map((right) => ({
      label: `Attempt ${left.number} ↔ Attempt ${right.number}`,
      sides: [left, right],
    })),
  );
  const pair =
    pairs.length === 1
      ? pairs[0]
      : await vscode.window.showQuickPick(pairs, { title: 'Which two attempts?' });
  if (!pair) return;
  const { workspace } = parent.host;
  const drafts = pair.sides.map(({ number }) => parent.attempts[number - 1]?.session.draft);
  for (const draft of drafts) await draft?.refresh();
  const resources = [];
  for (const path of new Set(drafts.flatMap((draft) => draft?.paths ?? []).sort())) {
    const current = await currentState(workspace, path);
    const [left = current, right = current] = drafts.map(
      (draft) => draft?.changeset.get(path)?.next,
    );
    const uriOf = (state: FileState): vscode.Uri | undefined =>
      state.kind === 'absent'
        ? undefined
        : readingUri(path, textOf(state, workspace.encoding(path))?.text ?? 'This is not text.');
    if (!sameState(left, right)) resources.push([workspace.uriOf(path), uriOf(left), uriOf(right)]);
  }
  if (resources.length === 0) throw new Problem('These two attempts leave the files the same.');
  await vscode.commands.executeCommand('vscode.changes', pair.label, resources);
}

/** Rejects the attempts' drafts, which each chat can undo. */
export async function dismissAttempts({ chat }: OpenChat, chats: Chats): Promise<void> {
  for (const { chat: id } of chat.ledger.attemptChats) {
    const open = await chats.get(id);
    await open.session.stop();
    await open.session.refresh();
    await open.draftPanel.open?.finish(false);
    if (!open.isWatched && !open.session.activity.isRunning) await chats.remove(id);
  }
  chat.emit({ type: 'attempts', ranked: [] });
}
