import type { Chat } from '../chat/chat';
import type { LastStep } from '../chat/events';
import { stepText } from '../chat/last-steps-text';
import type { CommandRunner } from '../host/command-runner';
import type { Host } from '../host/host';
import { GitSteps, operationIn } from '../project/git-steps';
import { messageOf } from '../util/errors';
import { newId } from '../util/hash';
import { oneLine } from '../util/text';
import type { BlobStore } from '../workspace/blobs';
import { repositoryOf } from '../workspace/repository';
import type { Workspace } from '../workspace/workspace';

/** Lists what a draft leaves to do for real. Call it before Accept, and give the result its checkpoint. */
export function lastStepsOf(
  { ledger }: Chat,
  { roots: [root] }: Workspace,
): (checkpoint: number | undefined) => LastStep[] {
  const { installs, gitWork: { branch, messages = [] } = {} } = ledger;
  const repository = root?.dir ? repositoryOf(root.dir) : undefined;
  const operation = repository && operationIn(repository);
  return (checkpoint) => {
    const steps: LastStep[] = installs.map((command) => ({ kind: 'install', command }));
    if (checkpoint === undefined) return steps;
    if (operation) return [...steps, { kind: 'continue', operation, checkpoint }];
    if (branch) steps.push({ kind: 'branch', name: branch });
    if (messages.length > 0)
      steps.push({ kind: 'commit', message: messages.join('\n\n'), checkpoint });
    return steps;
  };
}

interface StepParts {
  host: Host;
  chat: Chat;
  runner: CommandRunner;
  checkpoints: BlobStore;
  signal: AbortSignal;
}

async function takeInGit(
  step: Exclude<LastStep, { kind: 'install' }>,
  { host, chat, checkpoints, signal }: StepParts,
): Promise<boolean> {
  const id = newId();
  const title = oneLine(stepText(step), 200);
  chat.emit({
    type: 'call',
    id,
    tool: 'redline.git',
    title,
    icon: 'git-commit',
    affects: 'external',
  });
  chat.emit({ type: 'decision', id, allowed: true, by: 'user', rule: 'after-accept' });
  try {
    const steps = new GitSteps(host.workspace, signal);
    const written = chat.events.find(
      (event) => 'checkpoint' in step && event.seq === step.checkpoint,
    );
    const changes = await checkpoints.load(written?.type === 'checkpoint' ? written.files : []);
    const text = await (step.kind === 'branch'
      ? steps.branch(step.name)
      : step.kind === 'commit'
        ? steps.commit(changes, step.message)
        : steps.goOn(changes, step.operation));
    chat.emit({ type: 'result', id, status: 'ok', text });
    chat.tellModel(`The user has done this in the real repository: ${title}`);
    const operation = step.kind === 'continue' && operationIn(steps.repository);
    if (operation) chat.tellUser(`The ${operation} has stopped again, at a later commit.`);
    return true;
  } catch (error) {
    chat.emit({
      type: 'result',
      id,
      status: signal.aborted ? 'stopped' : 'failed',
      text: messageOf(error),
    });
    return false;
  }
}

/** Takes the steps in order. One that fails stays on offer, with those after it. */
export async function takeSteps(steps: LastStep[], parts: StepParts): Promise<void> {
  for (const [index, step] of steps.entries()) {
    parts.chat.emit({ type: 'last-steps', steps: steps.slice(index) });
    const isDone =
      step.kind === 'install'
        ? (await parts.runner.runOnRealFiles(step.command, parts.signal)).run.exitCode === 0
        : await takeInGit(step, parts);
    if (!isDone) return;
  }
  parts.chat.emit({ type: 'last-steps', steps: [] });
}
