import { basename, dirname, resolve } from 'node:path';
import * as z from 'zod';
import { Limits } from '../tasks/task';
import { readJsoncFile } from '../text/jsonc';
import { Problem } from '../util/errors';
import { sha256 } from '../util/hash';
import { uniqueBy } from '../util/lists';

const IS_URL = /^([a-z+]+:\/\/|[\w.-]+@[\w.-]+:)/;

export const BatchJob = z.strictObject({
  ...Limits.shape,
  /** Names the patch and the report. */
  name: z
    .string()
    .regex(/^\w[\w.-]*$/, 'use letters, digits, dots and dashes')
    .max(100),
  /** A folder, or a git URL. */
  repo: z.string().regex(/^[^-]/),
  commit: z
    .string()
    .regex(/^\w[\w./-]*$/)
    .optional(),
  task: z.string().trim().min(1),
  priority: z.int().min(-1000).max(1000).default(0),
});
export type BatchJob = z.infer<typeof BatchJob>;

export function isUrl(repo: string): boolean {
  return IS_URL.test(repo);
}

/** Changes with the job, so that a batch that runs again never takes an old result for a new job. */
export function idOf({ name, repo, commit, task }: BatchJob): string {
  return sha256(JSON.stringify([name, repo, commit, task])).slice(0, 20);
}

export function readJobs(file: string): BatchJob[] {
  const json = readJsoncFile(file);
  const parsed = z
    .array(BatchJob.partial({ name: true }))
    .min(1)
    .safeParse((json as { tasks?: unknown } | undefined)?.tasks ?? json);
  if (!parsed.success) {
    throw new Problem(
      `${file} must list tasks like {"repo": "…", "task": "…"}.\n${z.prettifyError(parsed.error)}`,
    );
  }
  const jobs = parsed.data.map((job, index) => {
    const repo = isUrl(job.repo) ? job.repo : resolve(dirname(file), job.repo);
    const name = job.name ?? `${index + 1}-${basename(repo, '.git').replace(/[^\w.-]/g, '-')}`;
    return { ...job, repo, name };
  });
  const distinct = new Set(uniqueBy(jobs, ({ name }) => name.toLowerCase()));
  const repeated = jobs.find((job) => !distinct.has(job));
  if (repeated) {
    throw new Problem(`Two tasks in ${file} are named ${repeated.name}. Give each its own name.`);
  }
  return jobs;
}
