import * as vscode from 'vscode';
import { revertEdit, undoRewind } from '../agent/rewind';
import { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import type { Handlers } from './chat-view';
import type { Controller } from './controller';
import type { EditorWorkspace } from './editor-workspace';

async function openFile(workspace: EditorWorkspace, input: string, line = 1): Promise<void> {
  const path = await (await Boundary.load(workspace, vscode.workspace.isTrusted)).resolve(
    input,
    'read',
  );
  if (!(await workspace.stat(path))) throw new Problem(`${path} is not in the workspace.`);
  const position = new vscode.Position(Math.max(0, line - 1), 0);
  await vscode.commands.executeCommand('vscode.open', workspace.uriOf(path), {
    selection: new vscode.Range(position, position),
  });
}

/** What each message from the chat does. An answer to a question that has gone does nothing. */
export function chatHandlers(controller: Controller): Handlers {
  const { models, editors } = controller;
  return {
    send: ({ text }) => controller.send(text),
    stop: () => controller.session.stop(),
    resume: () => controller.session.resume(),
    showEarlier: ({ before }) => controller.feed.sendEarlier(before),
    detach: ({ index }) => controller.detach(index),
    answer({ id, ...answer }) {
      const { approval } = controller.host.reviewer;
      if (approval?.request.id === id) approval.answer(answer);
    },
    decide: ({ id, decision, ...scope }) => editors.find(id)?.review.decide(decision, scope),
    finishReview: ({ id, accept, reason }) => editors.find(id)?.finish(accept, reason),
    openDiff: ({ id, path }) => editors.sideBySide.open(id, path),
    openFile: ({ path, line }) => openFile(controller.host.workspace, path, line),
    acceptEdits: ({ automatically }) =>
      controller.session.chat.emit({ type: 'grant', edits: automatically }),
    previewRewind: ({ seq }) => controller.rewinder.open(seq),
    rewind: async ({ scope }) => controller.view.compose(await controller.rewinder.confirm(scope)),
    cancelRewind: () => controller.rewinder.cancel(),
    undoRewind: ({ seq }) => undoRewind(controller.session, seq),
    revertEdit: ({ id }) => revertEdit(controller.session, id),
    openFolder: () => vscode.commands.executeCommand('vscode.openFolder'),
    copy: ({ text }) => vscode.env.clipboard.writeText(text),
    openSetup: ({ atCurrentServer }) => models.openSetup(atCurrentServer),
    closeSetup: () => models.closeSetup(),
    listModels: ({ baseUrl }) => models.listModels(baseUrl),
    enterKey: () => models.enterKey(),
    chooseModel: ({ model }) => models.choose(model),
  };
}
