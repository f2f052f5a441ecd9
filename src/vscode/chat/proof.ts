import * as vscode from 'vscode';
import { type Gap, gapsOf } from '../../proof/gaps';
import { messageForTests } from '../../proof/proof-text';
import { Problem } from '../../util/errors';
import type { Models } from '../host/models';
import { chooseBase } from '../proof/choose-base';
import { showLine } from '../proof/show';
import { proofView } from '../proof/shown-proof';
import type { ReviewEditors } from '../review/editors';
import type { ChatViews } from './chat-views';
import { chooseChecks } from './choose-checks';
import type { ModelGuide } from './model-guide';
import type { OpenChat } from './open-chat';

/** Asks which checks to run, if none is chosen. Returns false if there still is none. */
export async function haveChecks(open: OpenChat): Promise<boolean> {
  const { evidence } = open.session;
  if ((await evidence.named()).length === 0) await chooseChecks(open);
  return (await evidence.named()).length > 0;
}

/** Proves the chat's draft or, without one, the files that the chat proved or changed last. */
export async function proveAgain(open: OpenChat, findsCause: boolean): Promise<void> {
  const { draft, prover } = open.session;
  const { of, base, since } = prover.proof ?? {};
  const isOfTree = of === 'files' && since === undefined;
  const read = draft.exists
    ? prover.ofDraft
    : isOfTree
      ? () => prover.ofWorkingTree(base)
      : prover.ofTurn;
  if (await haveChecks(open)) await prover.prove(read, { findsCause });
}

/** Proves the user's own changes. The proof has a chat of its own, and needs no model. */
export async function proveChanges(
  views: ChatViews,
  guide: ModelGuide,
  editors: ReviewEditors,
): Promise<void> {
  if (!vscode.workspace.isTrusted)
    throw new Problem('Proof does not run in an untrusted workspace.');
  const chosen = await chooseBase(views.current.shown);
  if (!chosen) return;

  const view = await views.open();
  const { shown } = view;
  const { prover, chat } = shown.session;
  if (!(await haveChecks(shown))) return;
  guide.close();
  chat.emit({ type: 'title', title: 'Proof of your changes' });
  await view.compose();
  const reading = (): string => {
    const { uri, version } = vscode.window.activeTextEditor?.document ?? {};
    return `${uri} ${version}`;
  };
  const before = reading();
  const proof = await prover.prove(() => prover.ofWorkingTree(chosen.base));
  const [gap] = proof ? gapsOf(proof) : [];
  // A user who has gone on to other work is not taken from it.
  if (gap && view.shown === shown && reading() === before) await showLine(editors, shown, gap);
}

/** Sends the agent one gap, or all of them. */
export async function askForTests(
  open: OpenChat,
  models: Models,
  guide: ModelGuide,
  gap?: Gap,
): Promise<unknown> {
  const { proof, isCurrent } = proofView(open) ?? {};
  if (!proof || !isCurrent) throw new Problem('The proof is stale. Prove the change again.');
  if (!models.name) return guide.open(false);
  // On a draft of their own, the tests would be proved without the code that they are for.
  if (proof.of === 'files') open.setReviewMode('step');
  const message = messageForTests(proof, gap && [gap]);
  return message && open.session.send({ ...message, attachments: [] });
}
