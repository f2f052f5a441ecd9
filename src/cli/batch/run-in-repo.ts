import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { Chat } from '../../chat/chat';
import { Outcome } from '../../chat/events';
import { gitPatch } from '../../draft/patch';
import { type NodeOptions, nodeHost } from '../../library/node-host';
import { resultOf } from '../../library/public-events';
import { publicProof } from '../../library/public-proof';

import type { Session } from '../../session/session';
import { runTask, taskSession } from '../../tasks/run-task';
import type { Attempt, Progress, Spent } from '../../tasks/task';
import { onAbort } from '../../util/async';
import { messageOf } from '../../util/errors';
import { removeTree } from '../../util/remove-tree';
import { redact, redactValue } from '../../util/secrets/redact';
import { git } from '../../workspace/git';
import { rootDir } from '../../workspace/workspace';
import { type BatchTask, isUrl } from './tasks-file';

export const TaskResult = z.object({
  report: z.looseObject({
    version: z.literal(1),
    name: z.string(),
    outcome: Outcome,
    message: z.string().optional(),
    /** Whether every named check passed, if any ran. */
    passed: z.boolean().optional(),
  }),
  /** The patch is in base 64, since it is bytes. */
  patch: z.string(),
});
export type TaskResult = z.infer<typeof TaskResult>;

export interface TaskSetting {
  options: NodeOptions;
  /** This folder holds the task's checkout and chat. A later attempt goes on from what is there. */
  folder: string;
  spent: Spent;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

const NETWORK_FAULT =
  /could not resolve|timed out|connection (reset|refused)|early EOF|hung up|error: 5\d\d/i;

/** Removes the user name and password from a repository's URL. */
function shown(repo: string): string {
  return repo.replace(/\/\/[^/@]*@/, '//');
}

type Heading = Pick<BatchTask, 'name' | 'repo' | 'commit' | 'task'> & { version: 1 };

function headingOf({ name, repo, commit, task }: BatchTask): Heading {
  return { version: 1, name, repo: shown(repo), commit, task: redact(task) };
}

export function failedResult(task: BatchTask, message: string): TaskResult {
  return { report: { ...headingOf(task), outcome: 'failed', message: redact(message) }, patch: '' };
}

async function resultAfter(
  task: BatchTask,
  session: Pick<Session, 'chat' | 'draft' | 'host' | 'prover'>,
  attempt: Attempt,
): Promise<TaskResult> {
  const { review } = session.draft;
  const result = resultOf(session.chat, attempt);
  const { checks } = session.chat.ledger.turn.verdict;
  review?.leaveOutContested();
  const changes = review?.selection() ?? [];
  const { areWanted, notices = [] } = (await session.host.checks?.()) ?? {};
  const isJudged = areWanted && result.verification !== 'unchanged';
  const report = {
    ...headingOf(task),
    ...result,
    changedFiles: changes.map(({ path }) => path),
    conflicts: review?.contested ?? [],
    warnings: [...(review?.warnings ?? []), ...notices],
    checks: result.checks.map((check, index) => ({
      ...check,
      exitCode: checks[index]?.result?.exitCode ?? null,
    })),
    passed: isJudged ? result.verification === 'passed' : undefined,
    proof: session.prover.proof && publicProof(session.prover.proof),
    installs: session.chat.ledger.installs,
    steps: attempt.spent.steps,
    seconds: Math.round(attempt.spent.ms / 1000),
  };
  const patch = gitPatch(changes, rootDir(session.host.workspace));
  return { report: redactValue(report), patch: patch.toString('base64') };
}

/** Without a check there is no proof, and the report's warnings say why. */
async function proveDraft(
  session: Pick<Session, 'draft' | 'evidence' | 'prover'>,
  signal: AbortSignal,
): Promise<void> {
  if (!session.draft.review || signal.aborted || (await session.evidence.named()).length === 0)
    return;
  const stopListening = onAbort(signal, () => session.prover.stop());
  await session.prover.prove().finally(stopListening);
}

async function checkOut(
  { repo, commit }: BatchTask,
  { folder, signal }: TaskSetting,
): Promise<string> {
  if (!commit && !isUrl(repo)) return repo;
  const [partial, whole] = [join(folder, 'cloning'), join(folder, 'checkout')];
  if (existsSync(whole)) return whole;
  await removeTree(partial);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await git(folder, ['clone', '--quiet', '--', repo, partial], signal);
  if (commit) await git(partial, ['checkout', '--quiet', commit, '--'], signal);
  await rename(partial, whole);
  return whole;
}

/** Runs one task on a draft. The repository is never changed. */
export async function runInRepo(
  task: BatchTask,
  setting: TaskSetting,
): Promise<Attempt & TaskResult> {
  const { options, folder, spent, signal } = setting;
  try {
    const root = await checkOut(task, setting);
    const host = nodeHost({ ...options, root });
    const work = { request: task.task, limits: task, spent };
    const session = taskSession(host, Chat.open(join(folder, 'chat')), work);
    const proved = async (ended: Attempt): Promise<Attempt> => {
      if (task.prove && ended.outcome === 'finished') await proveDraft(session, signal);
      return ended;
    };
    const attempt = await runTask(session, work, signal, setting.onProgress)
      .then(proved)
      .finally(() => Promise.all([session.removeScratch(), host.servers?.close()]));
    return { ...attempt, ...(await resultAfter(task, session, attempt)) };
  } catch (error) {
    const message = shown(messageOf(error));
    return {
      ...failedResult(task, message),
      outcome: 'failed',
      message,
      isTransient: NETWORK_FAULT.test(message),
      spent,
    };
  }
}
