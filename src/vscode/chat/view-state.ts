import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Chat } from '../../chat/chat';
import { CHECK_TOOL } from '../../chat/events';
import { reachedText } from '../../chat/last-steps-text';
import { titleOf } from '../../checks/check';
import type { Checker } from '../../checks/checker';
import type { Job } from '../../exec/process/job';
import type { Probe } from '../../exec/sandbox/probe';
import { protectionOn } from '../../exec/sandbox/protection';
import type { ViewState } from '../../webview/protocol';
import type { Models } from '../host/models';
import type { OpenFolders } from '../open-folders';
import { proofView } from '../proof/shown-proof';
import { reviewView } from '../review/review-view';
import { attemptsView } from './attempts';
import type { ChatView } from './chat-view';
import type { ModelGuide } from './model-guide';

function endingOf({ result }: Job): string | undefined {
  if (!result) return undefined;
  if (result.exitCode !== null) return `Ended with exit code ${result.exitCode}`;
  return result.cause === 'flooded' ? 'Ended: its output passed 1 GB' : 'Ended by a signal';
}

function runningCheck(chat: Chat, checker: Checker): ViewState['checking'] {
  const call = checker.isRunning
    ? chat.events.findLast((event) => event.type === 'call')
    : undefined;
  return call?.tool === CHECK_TOOL
    ? { id: call.id, title: call.title, ms: Date.now() - call.at }
    : undefined;
}

interface WindowState {
  models: Models;
  folders: OpenFolders;
  guide: ModelGuide;
  sandboxProbe(): Probe | undefined;
  /** The user acted in this view last. */
  isInUse: boolean;
}

/** All that the page shows besides the conversation. */
export function viewState(
  view: ChatView,
  { models, folders, guide, sandboxProbe, isInUse }: WindowState,
): ViewState {
  const { shown } = view;
  const { host, session, rewinder, draftPanel, unsent } = shown;
  const [{ chat }, { isRunning }] = [session, session.activity];
  const { approval, question, edit } = shown.questions;
  const mode = vscode.workspace.isTrusted ? shown.mode : 'read-only';
  const draft = draftPanel.open;
  const drafting = shown.reviewMode === 'draft' || shown.work !== undefined || session.draft.exists;
  const probe = mode === 'restricted' || drafting ? sandboxProbe() : undefined;
  const proof = proofView(shown);
  // A proof needs no model.
  const needsModel = !models.name && !proof;
  const hasSetup = models.name ? isInUse : needsModel || guide.isOpen;
  return {
    chatId: chat.id,
    hasFolder: host.workspace.roots.length > 0,
    foldersLeftOut: folders.host.workspace.roots
      .filter((root) => !host.workspace.roots.some(({ uri }) => `${uri}` === `${root.uri}`))
      .map(({ name }) => name),
    model: models.name,
    running: isRunning,
    inTurn: session.isInTurn,
    state: shown.state,
    isQueued: folders.tasks.all.some((task) => task.id === chat.id && task.state === 'queued'),
    offersPlan: chat.ledger.offersPlan,
    attachments: unsent.attachments.map(({ label }) => label),
    unsent: Object.fromEntries(
      Object.entries(unsent.fields).filter(([name]) => !/^(rewrite|aside) /.test(name)),
    ),
    queued: chat.ledger.queued.map(({ text }) => text),
    setup: hasSetup ? guide.view : undefined,
    approval: approval && {
      ...approval.request,
      unsaved: approval.request.unsaved.filter((path) => host.workspace.unsaved().includes(path)),
    },
    question: question && {
      id: question.id,
      question: question.question,
      choices: question.choices,
    },
    mode,
    trusted: vscode.workspace.isTrusted,
    plan: chat.ledger.plan,
    rules: chat.ledger.ruleStatuses,
    context: chat.ledger.context,
    usage: chat.ledger.usage,
    protection: protectionOn(),
    sandboxProblem: mode === 'restricted' ? probe?.problem : undefined,
    servers: host.servers.all.map((server) => ({
      name: server.entry.name,
      state: server.state,
      cause: server.state === 'failed' ? server.cause : undefined,
      log: server.log,
      keepsSecrets: server.keepsSecrets,
      tools: server.tools.length,
    })),
    drafting,
    draftsAsk:
      drafting && probe && !probe.sandbox?.canMount
        ? probe.sandbox
          ? 'sandboxed'
          : 'plain'
        : undefined,
    draft: draft && reviewView(draft, proof?.isCurrent ? proof.proof : undefined),
    proof,
    attempts: attemptsView(shown),
    verdict: shown.hasLooked ? session.evidence.verdict : undefined,
    checks: session.evidence.checks.map(titleOf),
    checksOffer: host.workspaceChecks.offer,
    checking: runningCheck(chat, session.checks.checker),
    lastSteps: chat.ledger.lastSteps,
    reached: reachedText(chat.ledger.reached),
    jobs: session.jobs.shown.map((job) => ({
      id: job.id,
      command: job.command,
      outputFile: basename(job.output.file),
      ending: endingOf(job),
    })),
    review: edit && reviewView(edit),
    acceptsEdits: chat.ledger.acceptsEdits,
    rewind: rewinder.preview?.view,
  };
}
