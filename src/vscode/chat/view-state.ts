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
import { setting } from '../host/settings';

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
export function viewState(controller: Controller): ViewState {
  const { host, models, attachments } = controller;
  const { session, rewinder, draftPanel, follower } = controller.shown;
  const { chat, isRunning } = session;
  const { approval, edit } = host.approver;
  const mode = vscode.workspace.isTrusted ? setting('mode') : 'read-only';
  const draft = draftPanel.open?.review;
  const drafting = setting('review') === 'draft' || session.draft.exists;
  const probe = mode === 'restricted' || drafting ? controller.sandboxProbe() : undefined;
  return {
    chatId: chat.id,
    hasFolder: host.workspace.roots.length > 0,
    model: models.name,
    running: isRunning,
    inTurn: session.isInTurn,
    interrupted: chat.ledger.isOpen && !isRunning,
    attachments: attachments.map(({ label }) => label),
    queued: session.inbox.map(({ text }) => text),
    setup: controller.guide.view,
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
    verdict: follower.hasLooked ? session.evidence.verdict : undefined,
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
