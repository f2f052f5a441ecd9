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
import { saveSetting, setting } from '../host/settings';
import { showText } from '../reading';
import type { Handlers } from './chat-view';
import { chooseChecks, useChecks } from './choose-checks';
import { attachmentFor } from './mentions';
import { suggest } from './suggestions';

/** A line of a drafted file is a line of the draft's text. */
async function openFile(controller: Controller, input: string, line = 1): Promise<void> {
  const { workspace } = controller.host;
  const path = (await workspace.boundary()).resolve(input, 'read');
  const draft = controller.shown.draftPanel.open?.review;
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
export function chatHandlers(controller: Controller): Handlers {
  const { models, guide, editors } = controller;
  // A message that could not be sent goes back into the box.
  const giveBack = (text: string) => async (error: unknown) => {
    await controller.view.compose(text);
    throw error;
  };
  return {
    send: ({ text }) => controller.send(text).catch(giveBack(text)),
    sendToBackground: ({ text }) => controller.sendToBackground(text).catch(giveBack(text)),
    stop: () => controller.session.stop(),
    resume: () => controller.session.resume(),
    showEarlier: ({ before }) => controller.shown.feed.sendEarlier(before),
    detach: ({ index }) => controller.detach(index),
    answer({ id, ...answer }) {
      const { approval } = controller.host.approver;
      if (approval?.request.id === id) approval.answer(answer);
    },
    decide: ({ id, decision, ...scope }) => editors.find(id)?.review.decide(decision, scope),
    finishReview: ({ id, accept, reason }) => editors.find(id)?.finish(accept, reason),
    openDiff: ({ id, path }) => editors.sideBySide.open(id, path),
    openFile: ({ path, line }) => openFile(controller, path, line),
    async setReview({ review }) {
      const { chat } = controller.session;
      if (chat.ledger.acceptsEdits !== (review === 'auto')) {
        chat.emit({ type: 'grant', edits: review === 'auto' });
      }
      await saveSetting('review', review === 'draft' ? 'draft' : 'step');
    },
    checkNow: () =>
      checkNow(controller.session).catch((error) => {
        if (!(error instanceof NoChecks)) throw error;
        return chooseChecks(controller);
      }),
    stopCheck: () => controller.session.checker.stop(),
    chooseChecks: () => chooseChecks(controller),
    useChecks: ({ checks }) => useChecks(controller, checks),
    rework: ({ path, hunk, comment }) => controller.shown.draftPanel.rework(path, hunk, comment),
    answerInstall: ({ run }) => controller.shown.draftPanel.answerInstall(run),
    previewRewind: ({ seq }) => controller.shown.rewinder.open(seq),
    rewind: async ({ scope }) =>
      controller.view.compose(await controller.shown.rewinder.confirm(scope)),
    cancelRewind: () => controller.shown.rewinder.cancel(),
    undoRewind: ({ seq }) => undoRewind(controller.session, seq),
    revertEdit: ({ seq }) => revertEdit(controller.session, seq),
    setMode: ({ mode }) => saveSetting('mode', mode),
    async carryOutPlan() {
      if (setting('mode') === 'read-only') await saveSetting('mode', 'standard');
      await controller.send('Carry out this plan.');
    },
    manageTrust: () => vscode.commands.executeCommand('workbench.trust.manage'),
    async saveFiles() {
      const { workspace } = controller.host;
      for (const path of workspace.unsaved()) await workspace.documentOf(path)?.save();
    },
    openOutput: ({ file }) => showOutput(join(controller.session.jobs.folder, file)),
    stopJob: ({ id }) => controller.session.jobs.get(id).end('stopped'),
    checkConnection: () => vscode.commands.executeCommand('redline.checkConnection'),
    async suggest({ word }) {
      const suggestions = await suggest(controller.host, word).catch(traced('Suggesting', []));
      controller.view.post({ type: 'suggestions', word, suggestions });
    },
    mention: async (mention) =>
      controller.attach(
        await attachmentFor(controller.host, mention, controller.session.window?.size),
      ),
    attachImage({ image }) {
      const attachment = Attachment.safeParse({
        label: `Image ${sha256(image).slice(0, 4)}`,
        image,
      }).data;
      if (!attachment) throw new Problem('Paste a PNG, JPEG, GIF or WebP image of at most 5 MB.');
      controller.attach(attachment);
    },
    fixFinding(finding) {
      controller.findings.remove(finding);
      return controller.fix(finding);
    },
    restartServer: ({ name }) => controller.host.servers.restart(name),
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
