import { mkdir, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../util/errors';
import { readStored } from '../../util/stored';
import { traced } from '../../util/trace';
import type { Batch } from './batch';
import { TaskResult } from './run-in-repo';

export function readReport(out: string, name: string): Promise<TaskResult['report'] | undefined> {
  return readStored(join(out, `${name}.json`), TaskResult.shape.report);
}

/** The report of another run of this batch, if that has finished the task since this one began. */
async function finishedMeanwhile(
  { out, startedAt }: Batch,
  name: string,
): Promise<TaskResult['report'] | undefined> {
  const stats = await stat(join(out, `${name}.json`)).catch(ifMissing);
  if (!stats || stats.mtimeMs < startedAt) return undefined;
  const report = await readReport(out, name).catch(traced('Reading a report'));
  return report?.outcome === 'finished' ? report : undefined;
}

async function replace(file: string, content: string | Buffer): Promise<void> {
  const partial = `${file}.${process.pid}.tmp`;
  await writeFile(partial, content);
  await rename(partial, file);
}

/** Returns the report that stands. A good result is never replaced by a worse one. */
export async function writeResult(
  batch: Batch,
  name: string,
  { report, patch }: TaskResult,
): Promise<TaskResult['report']> {
  const { out } = batch;
  const better = report.outcome === 'finished' ? undefined : await finishedMeanwhile(batch, name);
  if (better) return better;
  await mkdir(out, { recursive: true });
  await replace(join(out, `${name}.patch`), Buffer.from(patch, 'base64'));
  await replace(join(out, `${name}.json`), `${JSON.stringify(report, null, 2)}\n`);
  return report;
}
