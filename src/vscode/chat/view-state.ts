import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { FileDiff } from '../../changes/diff-view';
import type { FileReview } from '../../changes/file-review';
import type { Review } from '../../changes/review';
import { CHECK_TOOL } from '../../chat/events';
import { titleOf } from '../../checks/check';
import type { Session } from '../../session/session';
import { joinLines } from '../../util/text';
import type { ReviewView, ViewState } from '../../webview/protocol';
import type { Controller } from '../controller';
import type { ChatView } from './chat-view';

const views = new WeakMap<FileReview, FileDiff>();

function viewOf(file: FileReview): FileDiff {
  const view = views.get(file) ?? file.view();
  views.set(file, view);
  return view;
}

function reviewView({ id, files, decisions, warnings, contested }: Review): ReviewView {
  return { id, files: files.map(viewOf), decisions, warnings, contested };
}

function runningCheck({ chat, checker }: Session): ViewState['checking'] {
  const call = checker.isRunning
    ? chat.events.findLast((event) => event.type === 'call')
    : undefined;
  return call?.tool === CHECK_TOOL
    ? { id: call.id, title: call.title, ms: Date.now() - call.at }
    : undefined;
}

/** All that the page shows besides the conversation. */
export function viewState(controller: Controller, view: ChatView): ViewState {
  const { models, folders } = controller;
  const { shown } = view;
  const { host, session, rewinder, draftPanel, unsent } = shown;
  const { chat, isRunning } = session;
  const { approval, edit } = shown.questions;
  const mode = vscode.workspace.isTrusted ? shown.mode : 'read-only';
  const draft = draftPanel.open?.review;
  const drafting = shown.reviewMode === 'draft' || shown.work !== undefined || session.draft.exists;
  const probe = mode === 'restricted' || drafting ? controller.sandboxProbe() : undefined;
  return {
    chatId: chat.id,
    hasFolder: host.workspace.roots.length > 0,
    foldersLeftOut: folders.host.workspace.roots
      .filter((root) => !host.workspace.roots.some(({ uri }) => `${uri}` === `${root.uri}`))
      .map(({ name }) => name),
    model: models.name,
    running: isRunning,
    inTurn: session.isInTurn,
    interrupted: chat.ledger.isOpen && !isRunning,
    attachments: unsent.attachments.map(({ label }) => label),
    unsent: Object.fromEntries(
      Object.entries(unsent.fields).filter(([name]) => !name.startsWith('rewrite ')),
    ),
    queued: session.inbox.map(({ text }) => text),
    setup: view === controller.view || !models.name ? controller.guide.view : undefined,
    approval: approval && {
      ...approval.request,
      unsaved: approval.request.unsaved.filter((path) => host.workspace.unsaved().includes(path)),
    },
    mode,
    trusted: vscode.workspace.isTrusted,
    plan: chat.ledger.plan,
    context: chat.ledger.context,
    usage: chat.ledger.usage,
    sandboxProblem: mode === 'restricted' ? probe?.problem : undefined,
    servers: host.servers.all.map(({ entry, state, problem, stderr, tools }) => ({
      name: entry.name,
      state,
      log: joinLines(problem, stderr),
      tools: tools.length,
    })),
    drafting,
    draftsInCopy: drafting && probe !== undefined && !probe.sandbox?.hasOverlay,
    draft: draft && reviewView(draft),
    verdict: shown.hasLooked ? session.evidence.verdict : undefined,
    checks: session.evidence.checks.map(titleOf),
    checksOffer: host.workspaceChecks.offer,
    checking: runningCheck(session),
    installs: draftPanel.installs,
    jobs: session.jobs.running
      .filter((job) => job.isBackground)
      .map(({ id, command, output }) => ({ id, command, outputFile: basename(output.file) })),
    review: edit && reviewView(edit.review),
    acceptsEdits: chat.ledger.acceptsEdits,
    rewind: rewinder.preview && {
      ...reviewView(rewinder.preview.review),
      seq: rewinder.preview.seq,
    },
  };
}
