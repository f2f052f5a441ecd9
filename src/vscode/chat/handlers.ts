import { join } from 'node:path';
import * as vscode from 'vscode';
import { Attachment } from '../../chat/attachment';
import { OutputFile, plainOutput } from '../../exec/process/output';
import { checkNow, NoChecks } from '../../session/check-now';
import { revertEdit, undoRewind } from '../../session/rewind';
import { Problem } from '../../util/errors';
import { sha256 } from '../../util/hash';
import { traced } from '../../util/trace';
import type { Controller } from '../controller';
import { saveSetting } from '../host/settings';
import { showText } from '../reading';
import { reporting } from '../report';
import type { ChatView, Handlers } from './chat-view';
import { chooseChecks, useChecks } from './choose-checks';
import { attachmentFor } from './mentions';
import { suggest } from './suggestions';

/** A line of a drafted file is a line of the draft's text. */
async function openFile(
  controller: Controller,
  { shown }: ChatView,
  input: string,
  line = 1,
): Promise<void> {
  const { workspace } = shown.host;
  const path = (await workspace.boundary()).resolve(input, 'read');
  const draft = shown.draftPanel.open?.review;
  const position = new vscode.Position(Math.max(0, line - 1), 0);
  const selection = new vscode.Range(position, position);
  if (draft?.file(path)?.hunks.length) {
    return controller.editors.sideBySide.open(draft.id, path, selection);
  }
  if (!(await workspace.stat(path))) throw new Problem(`${path} is not in the workspace.`);
  await vscode.commands.executeCommand('vscode.open', workspace.uriOf(path), { selection });
}

const MAX_TIDIED_BYTES = 1024 * 1024;

async function showOutput(file: string): Promise<void> {
  const output = new OutputFile(file);
  const size = await output.size();
  if (size <= MAX_TIDIED_BYTES) {
    await showText('Command output.log', plainOutput(await output.read(0, size)));
  } else {
    await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file));
  }
}

/** What each message from the chat does. An answer to a question that has gone does nothing. */
export function chatHandlers(controller: Controller, view: ChatView): Handlers {
  const { models, guide, editors } = controller;
  // A message that could not be sent goes back into the box.
  const giveBack = (text: string) => async (error: unknown) => {
    await view.compose(text);
    throw error;
  };
  return {
    send: ({ text }) => view.shown.send(text).catch(giveBack(text)),
    sendToBackground: ({ text }) =>
      controller.folders.tasks.add(text, view.shown).catch(giveBack(text)),
    typed: ({ chatId, field, text }) =>
      controller.folders.chats.all.get(chatId)?.unsent.type(field, text),
    stop: () => view.shown.session.stop(),
    resume: () => view.shown.session.resume(),
    showEarlier: ({ before }) => view.feed.sendEarlier(before),
    detach: ({ index }) => view.shown.detach(index),
    answer({ id, ...answer }) {
      const { approval } = view.shown.questions;
      if (approval?.request.id === id) approval.answer(answer);
    },
    decide: ({ id, decision, ...scope }) => editors.find(id)?.review.decide(decision, scope),
    finishReview: ({ id, accept, reason }) => editors.find(id)?.finish(accept, reason),
    openDiff: ({ id, path }) => editors.sideBySide.open(id, path),
    openFile: ({ path, line }) => openFile(controller, view, path, line),
    async setReview({ review }) {
      const { chat } = view.shown.session;
      if (chat.ledger.acceptsEdits !== (review === 'auto')) {
        chat.emit({ type: 'grant', edits: review === 'auto' });
      }
      const mode = review === 'draft' ? 'draft' : 'step';
      view.shown.setReviewMode(mode);
      // New chats start as the last was set, and those that have begun stay as they are.
      for (const other of controller.folders.chats.all.values()) {
        const hasBegun = other.chat.ledger.requests.length > 0;
        if (hasBegun && other.reviewMode !== mode)
          await reporting(() => other.setReviewMode(other.reviewMode));
      }
      await saveSetting('review', mode);
    },
    checkNow: () =>
      checkNow(view.shown.session).catch((error) => {
        if (!(error instanceof NoChecks)) throw error;
        return chooseChecks(controller);
      }),
    stopCheck: () => view.shown.session.checker.stop(),
    chooseChecks: () => chooseChecks(controller),
    useChecks: ({ checks }) => useChecks(controller, checks),
    rework: ({ path, hunk, comment }) => view.shown.draftPanel.rework(path, hunk, comment),
    answerInstall: ({ run }) => view.shown.draftPanel.answerInstall(run),
    previewRewind: ({ seq }) => view.shown.rewinder.open(seq),
    async rewind({ scope }) {
      const message = await view.shown.rewinder.confirm(scope);
      view.shown.attach(...(message?.attachments ?? []));
      await view.compose(message?.text);
    },
    cancelRewind: () => view.shown.rewinder.cancel(),
    undoRewind: ({ seq }) => undoRewind(view.shown.session, seq),
    revertEdit: ({ seq, paths }) => revertEdit(view.shown.session, seq, paths),
    setMode: ({ mode }) => view.shown.setMode(mode),
    async carryOutPlan() {
      view.shown.leaveReadOnly();
      await view.shown.send('Carry out this plan.');
    },
    manageTrust: () => vscode.commands.executeCommand('workbench.trust.manage'),
    async saveFiles() {
      const { workspace } = view.shown.host;
      for (const path of workspace.unsaved()) await workspace.documentOf(path)?.save();
    },
    openOutput: ({ file }) => showOutput(join(view.shown.session.jobs.folder, file)),
    stopJob: ({ id }) => view.shown.session.jobs.get(id).end('stopped'),
    checkConnection: () => vscode.commands.executeCommand('redline.checkConnection'),
    async suggest({ word }) {
      const suggestions = await suggest(view.shown.host, word).catch(traced('Suggesting', []));
      view.post({ type: 'suggestions', word, suggestions });
    },
    mention: async (mention) =>
      view.shown.attach(
        await attachmentFor(view.shown.host, mention, view.shown.session.window?.size),
      ),
    attachImage({ image }) {
      const attachment = Attachment.safeParse({
        label: `Image ${sha256(image).slice(0, 4)}`,
        image,
      }).data;
      if (!attachment) throw new Problem('Paste a PNG, JPEG, GIF or WebP image of at most 5 MB.');
      view.shown.attach(attachment);
    },
    fixFinding(finding) {
      controller.findings.remove(finding);
      return controller.fix(finding);
    },
    restartServer: ({ name }) => view.shown.host.servers.restart(name),
    openFolder: () => vscode.commands.executeCommand('vscode.openFolder'),
    copy: ({ text }) => vscode.env.clipboard.writeText(text),
    openSetup: ({ atCurrentServer }) => guide.open(atCurrentServer),
    closeSetup: () => guide.close(),
    listModels: ({ baseUrl, api }) => guide.list(baseUrl, api),
    enterKey: () => guide.enterKey(),
    chooseModel: (choice) => guide.choose(choice),
    forgetModel: (named) => guide.forget(named),
    setWindow: () => models.askForWindow(),
  };
}
