import { join } from 'node:path';
import * as vscode from 'vscode';
import { COMMENT_PREFIX } from '../../changes/comment-place';
import { NoChecks } from '../../checks/checker';
import type { Jobs } from '../../exec/process/jobs';
import { OutputFile, plainOutput } from '../../exec/process/output';
import { traced } from '../../util/trace';
import { signInWithBrowser } from '../host/editor-servers';
import type { Models } from '../host/models';
import { saveSetting } from '../host/settings';
import type { OpenFolders } from '../open-folders';
import { showOldTest } from '../proof/show';
import { showGrowingText, showText } from '../reading';
import { reporting } from '../report';
import type { ReviewEditors } from '../review/editors';
import type { OpenReview } from '../review/open-review';
import { BackedOut, diffAttempts, dismissAttempts, runAttempts, sendAsAttempts } from './attempts';
import type { ChatView, Handlers } from './chat-view';
import type { ChatViews } from './chat-views';
import { chooseChecks, confirmChecks, dropCheck, useChecks } from './choose-checks';
import { attachFile, attachUris } from './dropped';
import { findingNow } from './findings';
import { filesNamed, openFile } from './links';
import { attachmentFor } from './mentions';
import type { ModelGuide } from './model-guide';
import { carryOutPlan, openPlan } from './plans';
import { openPreview } from './preview';
import { askForTests, proveAgain, proveChanges } from './proof';
import { fixFinding } from './quick-fix';
import { suggest } from './suggestions';

const MAX_TIDIED_BYTES = 1024 * 1024;

async function showOutput(jobs: Jobs, name: string): Promise<void> {
  const output = new OutputFile(join(jobs.folder, name));
  const job = jobs.running.find((one) => one.output.file === output.file);
  const read = async (): Promise<string> => plainOutput(await output.headAndTail(MAX_TIDIED_BYTES));
  if (job) await showGrowingText('Command output.log', read, () => job.result !== undefined);
  else if ((await output.size()) <= MAX_TIDIED_BYTES)
    await showText('Command output.log', await read());
  else await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(output.file));
}

interface HandlerParts {
  models: Models;
  folders: OpenFolders;
  guide: ModelGuide;
  editors: ReviewEditors;
  views(): ChatViews;
}

/** What each message from the chat does. An answer to a question that has gone does nothing. */
export function chatHandlers(
  view: ChatView,
  { models, folders, guide, editors, views }: HandlerParts,
): Handlers {
  // A message that could not be sent goes back into the box.
  const giveBack = (text: string) => async (error: unknown) => {
    await view.compose(text);
    if (!(error instanceof BackedOut)) throw error;
  };
  const reviewOf = (id: string): OpenReview | undefined =>
    view.shown.review?.review.id === id ? view.shown.review : undefined;
  return {
    send({ text }) {
      const { question } = view.shown.questions;
      return question ? question.answer(text) : view.shown.send(text).catch(giveBack(text));
    },
    sendToBackground: ({ text }) => folders.tasks.add(text, view.shown).catch(giveBack(text)),
    typed({ chatId, field, text }) {
      folders.chats.all.get(chatId)?.unsent.type(field, text);
      if (field.startsWith(COMMENT_PREFIX)) views().refresh();
    },
    stop: () => view.shown.session.stop(),
    resume: () => view.shown.session.resume(),
    showEarlier: ({ before }) => view.feed.sendEarlier(before),
    detach: ({ index }) => view.shown.detach(index),
    answer({ id, ...answer }) {
      const { approval } = view.shown.questions;
      if (approval?.request.id === id) approval.answer(answer);
    },
    answerQuestion({ id, answer }) {
      const { question } = view.shown.questions;
      if (question?.id === id) question.answer(answer.trim() || undefined);
    },
    decide: ({ id, decision, ...scope }) => reviewOf(id)?.review.decide(decision, scope),
    finishReview: ({ id, accept }) => reviewOf(id)?.finish(accept),
    sendComments: ({ id }) => reviewOf(id)?.sendComments(),
    unfold: ({ id, path, isOpen }) => reviewOf(id)?.unfold(path, isOpen),
    openAll({ id, sinceLastLook }) {
      const open = reviewOf(id);
      return open && editors.sideBySide.openAll(open, sinceLastLook ? 'earlier' : 'base');
    },
    openDiff({ id, path }) {
      const open = reviewOf(id);
      const file = open?.review.file(path);
      return open && file && editors.sideBySide.open(open, file);
    },
    openFile: ({ path, line }) => openFile(editors, view.shown, path, line),
    async findLinks({ names }) {
      const files = await filesNamed(view.shown, names);
      view.post({
        type: 'links',
        found: [...files].map(([name, paths]) => [name, paths.length > 0]),
      });
    },
    async setReview({ review }) {
      const { chat } = view.shown.session;
      if (chat.ledger.acceptsEdits !== (review === 'auto')) {
        chat.emit({ type: 'grant', edits: review === 'auto' });
      }
      const mode = review === 'draft' ? 'draft' : 'step';
      view.shown.setReviewMode(mode);
      // New chats start as the last was set, and those that have begun stay as they are.
      for (const other of folders.chats.all.values()) {
        const hasBegun = other.chat.ledger.requests.length > 0;
        if (hasBegun && other.reviewMode !== mode)
          await reporting(() => other.setReviewMode(other.reviewMode));
      }
      await saveSetting('review', mode);
    },
    checkNow: () =>
      view.shown.session.checkNow().catch((error) => {
        if (!(error instanceof NoChecks)) throw error;
        return chooseChecks(view.shown);
      }),
    prove: ({ findsCause }) => proveAgain(view.shown, findsCause),
    proveChanges: () => proveChanges(views(), guide, editors),
    closeProof: () => view.shown.chat.emit({ type: 'proof-closed' }),
    openOldTest: (test) => showOldTest(editors, view.shown, test),
    stopProof: () => view.shown.session.prover.stop(),
    askForTests: () => askForTests(view.shown, models, guide),
    sendAsAttempts: ({ text }) =>
      sendAsAttempts(view.shown, text, { models, folders }).catch(giveBack(text)),
    runAttempts: ({ goesOn }) => runAttempts(view.shown, models, goesOn),
    diffAttempts: () => diffAttempts(view.shown),
    async openAttempt({ chat }) {
      if (view.shown.chat.ledger.attemptChats.some((one) => one.chat === chat))
        await views().open(chat);
    },
    dismissAttempts: () => dismissAttempts(view.shown, folders.chats),
    stopCheck: () => view.shown.session.checks.checker.stop(),
    chooseChecks: () => chooseChecks(view.shown),
    useChecks: ({ checks }) => useChecks(view.shown, checks),
    confirmChecks: ({ parts }) => confirmChecks(view.shown, parts),
    dropCheck: (check) => dropCheck(view.shown, check),
    takeLastSteps: ({ chosen }) => view.shown.session.draftWork.takeLastSteps(chosen),
    openPreview: ({ id }) => openPreview(view.shown.session, id),
    previewRewind: ({ seq }) => view.shown.rewinder.open(seq),
    async rewind({ scope }) {
      const message = await view.shown.rewinder.confirm(scope);
      view.shown.attach(...(message?.attachments ?? []));
      await view.compose(message?.text);
    },
    cancelRewind: () => view.shown.rewinder.cancel(),
    async undoRewind({ seq }) {
      const { shown } = view;
      await shown.session.rewinds.undo(seq);
      // The message is in the chat again, so the copy that the rewind put in the box goes, unless it was edited.
      const rewind = shown.chat.events.find((event) => event.seq === seq);
      const message = shown.chat.events.find(
        (event) => rewind?.type === 'rewind' && event.seq === rewind.to,
      );
      if (message?.type !== 'user') return;
      shown.detachAll(message.attachments);
      await view.post({ type: 'takeBack', text: message.text });
    },
    revertEdit: ({ seq, paths }) => view.shown.session.rewinds.revert(seq, paths),
    setMode: ({ mode }) => view.shown.setMode(mode),
    openPlan: () => openPlan(view.shown),
    carryOutPlan: () => carryOutPlan(view.shown),
    manageTrust: () => vscode.commands.executeCommand('workbench.trust.manage'),
    async saveFiles() {
      const { workspace } = view.shown.host;
      for (const path of workspace.unsaved())
        await (workspace.documentOf(path)?.save() ?? vscode.workspace.save(workspace.uriOf(path)));
    },
    openOutput: ({ file }) => showOutput(view.shown.session.jobs, file),
    stopJob: ({ id }) => view.shown.session.jobs.dismiss(id),
    checkConnection: () => vscode.commands.executeCommand('redline.checkConnection'),
    async suggest({ word }) {
      const suggestions = await suggest(view.shown, word).catch(traced('Suggesting', []));
      view.post({ type: 'suggestions', word, suggestions });
    },
    async mention(mention) {
      const { shown } = view;
      shown.attach(await attachmentFor(shown, mention));
    },
    attachFile: (file) => attachFile(view.shown, file),
    attachUris: ({ uris }) => attachUris(view.shown, uris),
    async openFinding({ seq }) {
      const { path, line } = await findingNow({ open: view.shown, seq });
      await openFile(editors, view.shown, path, line);
    },
    fixFinding: ({ seq }) => fixFinding(views(), { open: view.shown, seq }),
    restartServer: ({ name }) => view.shown.host.servers.restart(name),
    signIn: ({ name }) => signInWithBrowser(view.shown.host.servers.named(name)),
    signOut: ({ name }) => view.shown.host.servers.named(name).signOut(),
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
