import * as vscode from 'vscode';
import { DEFAULT_BASE } from '../../project/git-diff';
import { messageForTests } from '../../proof/proof-text';
import { Problem } from '../../util/errors';

import { traced } from '../../util/trace';
import type { ProofView } from '../../webview/protocol';
import type { Models } from '../host/models';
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

/** Proves the chat's draft or, without one, the files that the chat proved last. */
export async function proveAgain(open: OpenChat, findsCause: boolean): Promise<void> {
  const { session } = open;
  const { draft, prover } = session;
  const read = draft.exists
    ? session.prover.ofDraft
    : () => session.prover.ofWorkingTree(prover.proof?.base);
  if (await haveChecks(open)) await prover.prove(read, { findsCause });
}

/**
 * Proves the uncommitted changes or, if there are none, the branch. The proof has a chat of its
 * own, and needs no model.
 */
export async function proveChanges(views: ChatViews, guide: ModelGuide): Promise<void> {
  if (!vscode.workspace.isTrusted)
    throw new Problem('Proof does not run in an untrusted workspace.');
  const { session: current } = views.current.shown;
  const differs = async (base?: string): Promise<boolean> =>
    (await current.prover.ofWorkingTree(base)).parts.all.length > 0;
  const base = (await differs()) ? undefined : DEFAULT_BASE;
  if (base && !(await differs(base).catch(traced("Finding the branch's base"))))
    throw new Problem(
      'There is nothing to prove: no file differs from the last commit, or from the main branch.',
    );
  const view = await views.open();
  const { session, chat } = view.shown;
  if (!(await haveChecks(view.shown))) return;
  guide.close();
  chat.emit({ type: 'title', title: 'Proof of your changes' });
  await view.compose();
  await session.prover.prove(() => session.prover.ofWorkingTree(base));
}

export async function askForTests(
  { session }: OpenChat,
  models: Models,
  guide: ModelGuide,
): Promise<unknown> {
  const { proof, isCurrent } = session.prover;
  if (!proof || !isCurrent) throw new Problem('The proof is stale. Prove the change again.');
  if (!models.name) return guide.open(false);
  const message = messageForTests(proof);
  return message && session.send({ ...message, attachments: [] });
}

/** A proof of files is not shown on a draft, nor a draft's once that has gone. */
export function proofView({ session, hasLooked }: OpenChat): ProofView | undefined {
  const { prover, draft } = session;
  const { isRunning } = prover;
  const proof = prover.proof?.of === (draft.exists ? 'draft' : 'files') ? prover.proof : undefined;
  const isCurrent = hasLooked && prover.isCurrent && (prover.isUnderWay || !isRunning);
  return proof || isRunning ? { proof, isRunning, isCurrent } : undefined;
}
