import { mkdir, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readStored } from '../../util/stored';
import { traced } from '../../util/trace';
import type { Batch } from './batch';
import { TaskResult } from './run-in-repo';

export function readReport(out: string, name: string): Promise<TaskResult['report'] | undefined> {
  return readStored(join(out, `${name}.json`), TaskResult.shape.report);
}

async function replace(file: string, content: string | Buffer): Promise<void> {
  const partial = `${file}.${process.pid}.tmp`;
  await writeFile(partial, content);
  await rename(partial, file);
}

/** Returns the report that stands for this run. A good result is never replaced by a worse one. */
export async function writeResult(
  { out, startedAt }: Batch,
  name: string,
  { report, patch }: TaskResult,
): Promise<TaskResult['report']> {
  const known = await readReport(out, name).catch(traced('Reading a report'));
  const isSameTask = ['repo', 'commit', 'task'].every((field) => known?.[field] === report[field]);
  if (report.outcome !== 'finished' && known?.outcome === 'finished' && isSameTask) {
    const isFromAnotherRun = (await stat(join(out, `${name}.json`))).mtimeMs < startedAt;
    const message = `${report.message ?? ''} The result of an earlier run is kept.`.trim();
    return isFromAnotherRun ? { ...report, message } : known;
  }
  await mkdir(out, { recursive: true });
  await replace(join(out, `${name}.patch`), Buffer.from(patch, 'base64'));
  await replace(join(out, `${name}.json`), `${JSON.stringify(report, null, 2)}\n`);
  return report;
}
