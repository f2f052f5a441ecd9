import { plainOutput } from '../../exec/process/output';
import { sum } from '../../util/lists';
import { clipEnd } from '../../util/text';
import { isTestFile } from '../../workspace/file-kinds';
import type { Counts, FailingTest } from '../check';
import { readCargo } from './cargo';
import { readGo } from './go';
import { readJest, readMocha, readVitest } from './javascript';
import { readPytest, readUnittest } from './python';
import type { FailureText, ReportReader } from './reader';
import { readNodeTest, readTap } from './tap';

const READERS: ReportReader[] = [
  readNodeTest,
  readTap,
  readJest,
  readVitest,
  readMocha,
  readPytest,
  readUnittest,
  readGo,
  readCargo,
];

const MAX_FAILURES = 1000;
const MAX_MESSAGES = 50;
const MAX_LINE_CHARS = 1000;
const MAX_MESSAGE_CHARS = 800;
const POSITION = /(?<![^\s('"])([^\s()'"]+\.\w+)(?::|", line )(\d+)/g;
// Matches stack frames, and lines of source that the runner quotes.
const NOT_THE_MESSAGE = /^\s*(at |❯ |>? *\d* ?\|( |$))/;

export interface Report {
  counts: Counts;
  /** Only the first thousand failures are kept, and only the first fifty have messages. */
  failures: FailingTest[];
  /** Every runner in the output found no tests, and says so by its exit status. */
  foundNone: boolean;
}

export interface SourceLocator {
  /** This is the first root, as the runner saw it. */
  dir: string;
  /** Returns the workspace path of a file that the runner names, if the file is in the project. */
  find(name: string): string | undefined;
  textOf(path: string): string | undefined;
}

function messageOf({ lines, message = lines }: FailureText): string {
  const kept = message.filter((line) => line.trim() && !NOT_THE_MESSAGE.test(line)).slice(0, 20);
  const indent = Math.min(...kept.map((line) => line.search(/\S/)));
  return clipEnd(kept.map((line) => line.slice(indent)).join('\n'), MAX_MESSAGE_CHARS);
}

function failureOf(block: FailureText, { find }: SourceLocator, index: number): FailingTest {
  const positions = block.lines.slice(0, 500).flatMap((text) =>
    [...text.matchAll(POSITION)].flatMap(([, name = '', line]) => {
      const path = find(name);
      return path ? { path, line: Number(line) } : [];
    }),
  );
  const position = positions.find(({ path }) => isTestFile(path)) ?? positions[0];
  return {
    name: clipEnd(block.name, 200),
    message: index < MAX_MESSAGES ? messageOf(block) : '',
    ...position,
  };
}

function assertsNothing(name: string, { find, textOf }: SourceLocator): boolean {
  const path = find(name);
  const code =
    path &&
    textOf(path)?.replace(/\/\*[\s\S]*?\*\/|^[ \t]*(\/\/|import |const .*= require\().*/gm, '');
  return code !== undefined && !/assert|throw|expect|should|exit|equal|require\(['"]\./i.test(code);
}

/**
 * Reads the counts and failing tests in a run's output. Returns undefined if no known runner wrote
 * the output.
 */
export function readReport(output: string, origin: SourceLocator): Report | undefined {
  const { dir } = origin;
  const url = `file://${encodeURI(dir)}/`;
  const relative = [url, `${dir}/`, `${dir}\\`].reduce(
    (text, prefix) => text.replaceAll(prefix, ''),
    plainOutput(output),
  );
  const lines = relative.split(/\r?\n/).map((line) => line.slice(0, MAX_LINE_CHARS).trimEnd());
  const readings = READERS.flatMap((read) => read(lines) ?? []);
  if (readings.length === 0) return undefined;
  const count = (state: 'passed' | 'failed' | 'skipped'): number =>
    sum(readings.map(({ counts }) => counts[state]));
  const bareFiles = readings.flatMap((reading) => reading.bareFiles ?? []);
  const idle = bareFiles.filter((name) => assertsNothing(name, origin)).length;
  const [passed, failed, skipped] = [
    Math.max(0, count('passed') - idle),
    count('failed'),
    count('skipped'),
  ];
  const unit = readings.length === 1 ? readings[0]?.counts.unit : undefined;
  const blocks = readings.flatMap((reading) => reading.blocks).slice(0, MAX_FAILURES);
  return {
    counts: { passed, failed, skipped, ...(unit && { unit }) },
    failures: blocks.map((block, index) => failureOf(block, origin, index)),
    foundNone: readings.every(({ foundNone }) => foundNone),
  };
}
