import { basename, dirname, resolve } from 'node:path';
import * as z from 'zod';
import { Limits } from '../../tasks/task';
import { readJsoncFile } from '../../text/jsonc';
import { Problem } from '../../util/errors';
import { sha256 } from '../../util/hash';
import { uniqueBy } from '../../util/lists';

const IS_URL = /^([a-z+]+:\/\/|[\w.-]+@[\w.-]+:)/;

export const BatchTask = z.strictObject({
  ...Limits.shape,
  /** Names the patch and the report. */
  name: z
    .string()
    .regex(/^\w[\w.-]*$/, 'use letters, digits, dots and dashes')
    .max(100),
  /** The repository is a folder, or a git URL. */
  repo: z.string().regex(/^[^-]/),
  commit: z
    .string()
    .regex(/^\w[\w./-]*$/)
    .optional(),
  task: z.string().trim().min(1),
  /** Each check is a command, or `auto`. */
  checks: z.array(z.string().trim().min(1)).optional(),
  /** Adds proof to the report. */
  prove: z.boolean().optional(),
  priority: z.int().min(-1000).max(1000).default(0),
});
export type BatchTask = z.infer<typeof BatchTask>;

export function isUrl(repo: string): boolean {
  return IS_URL.test(repo);
}

/**
 * The id changes with the task, so that a batch that runs again never takes an old result for it.
 */
export function idOf({ name, repo, commit, task, checks = [], prove }: BatchTask): string {
  return sha256(
    JSON.stringify([name, repo, commit, task, ...checks, ...(prove ? [true] : [])]),
  ).slice(0, 20);
}

export function readTasksFile(file: string): BatchTask[] {
  const json = readJsoncFile(file);
  const parsed = z
    .array(BatchTask.partial({ name: true }))
    .min(1)
    .safeParse((json as { tasks?: unknown } | undefined)?.tasks ?? json);
  if (!parsed.success) {
    throw new Problem(
      `${file} must list tasks like {"repo": "…", "task": "…"}.\n${z.prettifyError(parsed.error)}`,
    );
  }
  const tasks = parsed.data.map((task, index) => {
    const repo = isUrl(task.repo) ? task.repo : resolve(dirname(file), task.repo);
    const name = task.name ?? `${index + 1}-${basename(repo, '.git').replace(/[^\w.-]/g, '-')}`;
    return { ...task, repo, name };
  });
  const distinct = new Set(uniqueBy(tasks, ({ name }) => name.toLowerCase()));
  const repeated = tasks.find((task) => !distinct.has(task));
  if (repeated) {
    throw new Problem(`Two tasks in ${file} are named ${repeated.name}. Give each its own name.`);
  }
  return tasks;
}
