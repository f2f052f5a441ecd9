import { plainOutput } from '../../exec/process/output';
import { sum } from '../../util/lists';
import { clipEnd } from '../../util/text';
import { isTestFile } from '../../workspace/file-kinds';
import type { Counts, FailingTest } from '../check';
import { readCargo } from './cargo';
import { readGo } from './go';
import { readJest, readMocha, readVitest } from './javascript';
import { readPytest, readUnittest } from './python';
import type { Block, Reader } from './reader';
import { readNodeTest, readTap } from './tap';

const READERS: Reader[] = [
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
// Frames of a stack, and lines of source that the runner quotes.
const NOT_THE_MESSAGE = /^\s*(at |❯ |>? *\d* ?\|( |$))/;

export interface Report {
  counts: Counts;
  /** The first thousand, of which the first fifty have messages. */
  failures: FailingTest[];
  /** Every runner in the output found no tests, and says so by its exit status. */
  foundNone: boolean;
}

export interface Origin {
  /** The first root, as the runner saw it. */
  dir: string;
  /** The workspace's path for a file that the runner names, if it is one of the project's. */
  find(name: string): string | undefined;
  textOf(path: string): string | undefined;
}

function messageOf({ lines, message = lines }: Block): string {
  const kept = message.filter((line) => line.trim() && !NOT_THE_MESSAGE.test(line)).slice(0, 20);
  const indent = Math.min(...kept.map((line) => line.search(/\S/)));
  return clipEnd(kept.map((line) => line.slice(indent)).join('\n'), MAX_MESSAGE_CHARS);
}

function failureOf(block: Block, { find }: Origin, index: number): FailingTest {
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

function assertsNothing(name: string, { find, textOf }: Origin): boolean {
  const path = find(name);
  const code =
    path &&
    textOf(path)?.replace(/\/\*[\s\S]*?\*\/|^[ \t]*(\/\/|import |const .*= require\().*/gm, '');
  return code !== undefined && !/assert|throw|expect|should|exit|equal|require\(['"]\./i.test(code);
}

/** The counts and failing tests in a run's output. Undefined if it is from no runner that we know. */
export function readReport(output: string, origin: Origin): Report | undefined {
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
