import * as vscode from 'vscode';
import { MAX_ATTEMPTS } from '../../proof/ranking';
import { compareAttempts } from '../../session/attempts';
import { submit } from '../../session/slash';
import { onAbort } from '../../util/async';
import { Problem } from '../../util/errors';
import { oneLine, plural } from '../../util/text';
import type { Models } from '../host/models';
import type { ModelChoice } from '../host/settings';
import type { OpenFolders } from '../open-folders';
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

/**
 * Runs a message in several new chats, and ranks their drafts in this one. Returns false if the
 * user backs out.
 */
export async function sendAsAttempts(
  parent: OpenChat,
  text: string,
  { models, folders }: { models: Models; folders: OpenFolders },
): Promise<boolean> {
  const { session, chat } = parent;
  session.activity.assertIdle();
  if (parent.mode === 'read-only')
    throw new Problem('Attempts make changes. Choose another mode first.');
  if (session.draft.exists)
    throw new Problem("Attempts start from your files. Accept or reject this chat's draft first.");
  const choices = await chooseModels(models);
  if (!choices || !(await haveChecks(parent))) return false;

  await parent.sendWith(text, (attachments) =>
    session.activity.occupy(async (signal) => {
      const title = oneLine(text, 60);
      if (!chat.ledger.requests[0]) chat.emit({ type: 'title', title });
      chat.tellUser(`${plural(choices.length, 'attempt')}, each in a chat of its own: ${title}`);
      const entrants = [];
      for (const [index, choice] of choices.entries()) {
        const open = await folders.chats.get();
        open.modelChoice = choice;
        open.setMode(parent.mode);
        open.setReviewMode('draft');
        open.chat.emit({ type: 'title', title: `Attempt ${index + 1}: ${title}` });
        entrants.push({
          open,
          session: open.session,
          model: choice?.model ?? models.name ?? '',
        });
      }
      const sessions = entrants.map((one) => one.session);
      const stopListening = onAbort(signal, () => sessions.map((one) => one.stop()));
      for (const { open } of entrants) open.isCompeting = true;
      try {
        if (!signal.aborted)
          await Promise.all(sessions.map((one) => submit(one, text, attachments)));
        chat.emit({ type: 'attempts', ranked: await compareAttempts(entrants, signal) });
      } finally {
        stopListening();
        for (const { open } of entrants) open.isCompeting = false;
      }
    }),
  );
  return true;
}

/** Rejects the attempts' drafts, which each chat can undo. */
export async function dismissAttempts({ chat }: OpenChat, chats: Chats): Promise<void> {
  for (const { chat: id } of chat.ledger.attempts) {
    const open = await chats.get(id);
    await open.session.refresh();
    await open.draftPanel.open?.finish(false);
    if (!open.isWatched && !open.session.activity.isRunning) await chats.remove(id);
  }
  chat.emit({ type: 'attempts', ranked: [] });
}
