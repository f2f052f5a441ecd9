import * as vscode from 'vscode';
import { requestForTests } from '../../checks/proof/proof-text';
import { DEFAULT_BASE } from '../../project/git-diff';
import { ofDraft, ofWorkingTree } from '../../session/proof/provable';
import type { Session } from '../../session/session';
import { Problem } from '../../util/errors';
import { plural } from '../../util/text';
import { traced } from '../../util/trace';
import type { ProofView } from '../../webview/protocol';
import type { Controller } from '../controller';
import { chooseChecks } from './choose-checks';
import type { OpenChat } from './open-chat';

/** Asks which checks to run, if none is chosen. False if there still is none. */
export async function haveChecks(controller: Controller, { evidence }: Session): Promise<boolean> {
  if ((await evidence.named()).length === 0) await chooseChecks(controller);
  return (await evidence.named()).length > 0;
}

/** The chat's draft or, without one, the files that it proved last. */
export async function proveAgain(
  controller: Controller,
  { session }: OpenChat,
  findsCause: boolean,
): Promise<void> {
  const { draft, prover } = session;
  const read = draft.exists
    ? () => ofDraft(session)
    : () => ofWorkingTree(session, prover.proof?.base);
  if (await haveChecks(controller, session)) await prover.prove(read, { findsCause });
}

/** The uncommitted changes or, if there is none, the branch. It has a chat of its own, and needs no model. */
export async function proveChanges(controller: Controller): Promise<void> {
  if (!vscode.workspace.isTrusted)
    throw new Problem('Proof does not run in an untrusted workspace.');
  const { session: current } = controller;
  const differs = async (base?: string): Promise<boolean> =>
    (await ofWorkingTree(current, base)).parts.all.length > 0;
  const base = (await differs()) ? undefined : DEFAULT_BASE;
  if (base && !(await differs(base).catch(traced("Finding the branch's base"))))
    throw new Problem(
      'There is nothing to prove: no file differs from the last commit, or from the main branch.',
    );
  const view = await controller.open();
  const { session, chat } = view.shown;
  if (!(await haveChecks(controller, session))) return;
  controller.guide.close();
  chat.emit({ type: 'title', title: 'Proof of your changes' });
  await view.compose();
  await session.prover.prove(() => ofWorkingTree(session, base));
}

export async function askForTests(controller: Controller, { session }: OpenChat): Promise<unknown> {
  const { proof, isCurrent } = session.prover;
  if (!proof || !isCurrent) throw new Problem('The proof is stale. Prove the change again.');
  if (!controller.models.name) return controller.guide.open(false);
  const { length } = proof.hunks.filter(({ status }) => status === 'unnoticed');
  const text = `Add tests for the ${plural(length, 'hunk')} that no test notices.`;
  return session.send({ text, expanded: requestForTests(proof), attachments: [] });
}

/** A proof of files is not shown on a draft, nor a draft's once that has gone. */
export function proofView({ session, hasLooked }: OpenChat): ProofView | undefined {
  const { prover, draft } = session;
  const { isRunning } = prover;
  const proof = prover.proof?.of === (draft.exists ? 'draft' : 'files') ? prover.proof : undefined;
  const isCurrent = hasLooked && prover.isCurrent && (prover.isUnderWay || !isRunning);
  return proof || isRunning ? { proof, isRunning, isCurrent } : undefined;
}
