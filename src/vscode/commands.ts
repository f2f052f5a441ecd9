import * as vscode from 'vscode';
import { auditText } from '../chat/audit';
import { describeDiagnosis, diagnose } from '../model/diagnose';
import { traced } from '../util/trace';
import { editAgentHook } from './agent-hook';
import type { ChatViews } from './chat/chat-views';
import { chooseChecks } from './chat/choose-checks';
import { attachUris } from './chat/dropped';
import { editGrants } from './chat/edit-grants';
import { exportChat, showHistory } from './chat/history';
import type { ModelGuide } from './chat/model-guide';
import { proveChanges } from './chat/proof';
import { selectionAttachment } from './chat/selection';
import type { EditorHost } from './host/editor-host';
import type { OpenFolders } from './open-folders';
import { showText } from './reading';
import { command } from './report';
import type { ReviewEditors } from './review/editors';
import type { InPlace } from './review/in-place';

async function diagnoseModel(host: EditorHost): Promise<void> {
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: 'Checking the model',
    cancellable: true,
  };
  const lines = await vscode.window.withProgress(progress, async (_, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    return diagnose(await host.model(), host.settings().contextWindow, abort.signal).catch(
      traced('Trying the model'),
    );
  });
  if (!lines) return;
  const message = lines.every(({ ok }) => ok)
    ? 'The model is ready.'
    : 'The model needs attention.';
  await vscode.window.showInformationMessage(message, {
    modal: true,
    detail: describeDiagnosis(lines),
  });
}

async function editAllowed(host: EditorHost): Promise<void> {
  const items = host.allowedInWorkspace.map((label) => ({ label, picked: true }));
  const placeHolder =
    items.length > 0 ? 'Untick a prefix to be asked again' : 'No command is always allowed here';
  const kept = await vscode.window.showQuickPick(items, {
    title: 'Commands allowed in this workspace',
    placeHolder,
    canPickMany: true,
  });
  if (kept) await host.setAllowedInWorkspace(kept.map(({ label }) => label));
}

export function registerCommands(
  {
    views,
    folders,
    guide,
    editors,
  }: { views: ChatViews; folders: OpenFolders; guide: ModelGuide; editors: ReviewEditors },
  inPlace: InPlace,
): vscode.Disposable[] {
  return [
    command('ask', async () => {
      views.current.shown.attach(await selectionAttachment(views.current.shown));
      await views.current.compose();
    }),
    command('newChat', async () => (await views.newChat()).compose()),
    command('attach', async (clicked?: vscode.Uri, selected?: vscode.Uri[]) => {
      const uris = Array.isArray(selected)
        ? selected
        : [clicked ?? vscode.window.activeTextEditor?.document.uri];
      await attachUris(
        views.current.shown,
        uris.flatMap((uri) => uri?.toString() ?? []),
      );
      await views.current.compose();
    }),

    command('showAudit', () =>
      showText('Redline audit.log', auditText(views.current.shown.session.chat.events)),
    ),
    command('editAllowed', () => editAllowed(views.current.shown.host)),
    command('editGrants', () => editGrants(views.current.shown.session.host)),
    command('chooseChecks', () => chooseChecks(views.current.shown)),
    command('proveChanges', () => proveChanges(views, guide, editors)),
    command('agentHook', () => editAgentHook(views.current.shown)),
    command('history', () => showHistory({ views, folders })),
    command('export', () => exportChat(views.current.shown.session.chat)),
    command('compact', () => views.current.shown.session.compact()),
    command('checkConnection', () => diagnoseModel(views.current.shown.host)),

    command('review', async () => {
      const choices = [
        { label: 'Uncommitted changes', text: '/review' },
        { label: 'This branch against its base', text: '/review branch' },
      ];
      const choice = await vscode.window.showQuickPick(choices, {
        title: 'What should Redline review?',
      });
      if (!choice) return;
      await views.current.compose();
      await views.current.shown.send(choice.text);
    }),

    command('stop', () => (inPlace.chat ?? views.current.shown).session.stop()),
    command('setUp', async () => {
      await guide.open(false);
      await views.current.compose();
    }),
  ];
}
