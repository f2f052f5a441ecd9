import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { plainOutput } from '../../exec/process/output';
import { isPythonEnvironment } from '../../exec/venvs';
import { inSlices } from '../../util/async';
import { parseJson } from '../../util/text';
import { traced } from '../../util/trace';
import { isBehindLink } from '../../workspace/disk';
import { NEVER_SOURCE } from '../../workspace/gitignore';
import { entriesIn, namesIn, statAt } from '../../workspace/list-tree';
import { joinPath } from '../../workspace/paths';
import { RUNNERS } from '../runners/all';
import { type Runner, TestResult } from '../runners/runner';
import { REPORTS } from './hooks';
import { readJUnit } from './junit';
import { fileNameOf, type RunnerReport } from './report';

const MAX_REPORT_BYTES = 256 * 1024 * 1024;
const MAX_LINE_CHARS = 1000;
const LOST: RunnerReport = { tests: [], ending: 'cut' };

/** Reads the lines that the hooks write: one for each test, and one that marks the end. */
export function readEvents(text: string): RunnerReport {
  const events = text.split('\n').filter(Boolean).map(parseJson);
  const tests = events.flatMap((event) => TestResult.safeParse(event).data ?? []);
  const isWhole = events.at(-1) === 'end' && tests.length === events.length - 1;
  return { tests, ending: isWhole ? 'whole' : 'cut' };
}

export function readPrinted(runner: Runner, text: string): RunnerReport {
  const lines = plainOutput(text).split(/\r?\n/);
  return {
    tests: runner.readText?.(lines.map((line) => line.slice(0, MAX_LINE_CHARS).trimEnd())) ?? [],
  };
}

/** The check could have put a link or a pipe here, and only a plain file is read. */
async function readWith(
  file: string,
  read: (text: string) => RunnerReport | undefined,
): Promise<RunnerReport[]> {
  const stats = statAt(file);
  if (!stats?.isFile() || stats.size > MAX_REPORT_BYTES) return [LOST];
  const text = await readFile(file, 'utf8').catch(traced('Reading a report'));
  return [text === undefined ? LOST : (read(text) ?? [])].flat();
}

/** Reads what each runner has reported to the folder of its hooks. */
export async function collectReports(folder: string): Promise<Map<Runner, RunnerReport[]>> {
  const reports = new Map<Runner, RunnerReport[]>();
  const dir = join(folder, REPORTS);
  const isSound = statAt(folder)?.isDirectory() && statAt(dir)?.isDirectory();
  for (const name of isSound ? namesIn(dir).sort() : []) {
    const runner = RUNNERS.find((one) => name.startsWith(`${fileNameOf(one)}.`));
    if (!runner) continue;
    const readers: Record<string, (text: string) => RunnerReport | undefined> = {
      jsonl: readEvents,
      xml: readJUnit,
      txt: (text) => readPrinted(runner, text),
      status: (text) => ({ tests: [], hasFailed: text.trim() !== '0' }),
    };
    const read = readers[name.slice(name.lastIndexOf('.') + 1)];
    if (!read) continue;
    const own = reports.get(runner) ?? [];
    reports.set(runner, own);
    own.push(...(await readWith(join(dir, name), read)));
  }
  return reports;
}

/** Reads the JUnit files that were written below these folders since a time. Older ones are of other runs. */
export async function collectJUnit(
  trees: string[],
  since: number,
  isWanted: (path: string) => boolean,
): Promise<RunnerReport[]> {
  const [queue, files] = [trees.map((tree) => ({ tree, folder: '' })), [] as string[]];
  await inSlices(queue, ({ tree, folder }) => {
    for (const entry of entriesIn(join(tree, folder))) {
      const isFolder = entry.isDirectory() && !NEVER_SOURCE.includes(entry.name);
      if (!isFolder && !(entry.isFile() && entry.name.endsWith('.xml'))) continue;
      const path = joinPath(folder, entry.name);
      const file = join(tree, path);
      if (isFolder && !isPythonEnvironment(file)) queue.push({ tree, folder: path });
      if (!isFolder && isWanted(path) && (statAt(file)?.ctimeMs ?? 0) > since + 1) files.push(file);
    }
  });
  const reports: RunnerReport[] = [];
  for (const file of files.sort())
    if (!isBehindLink(file)) reports.push(...(await readWith(file, readJUnit)));
  return reports;
}
