import { posix } from 'node:path';
import { plainOutput } from '../exec/process/output';
import { groupBy } from '../util/lists';
import { clipEnd } from '../util/text';
import type { FailingTest } from './check';
import type { TestResult } from './runners/runner';

const MAX_FAILURES = 1000;
const MAX_MESSAGES = 50;
const MAX_MESSAGE_CHARS = 800;
const MAX_TRACE_CHARS = 20_000;
const POSITION = /(?<![^\s('"])([^\s()'"]{1,500}\.\w+)(?::|", line )(\d+)/g;
// Matches stack frames, and lines of source that the runner quotes.
const NOT_THE_MESSAGE = /^\s*(at |❯ |>? ?\d* ?\|( |$))/;

export interface SourceLocator {
  /** This is the first root, as the runner saw it. */
  dir: string;
  /** Returns the workspace path of a file that the runner names, if the file is in the project. */
  find(name: string): string | undefined;
  textOf(path: string): string | undefined;
}

export function hasFailed({ status }: TestResult): boolean {
  return status === 'failed' || status === 'unloaded';
}

/** Takes the project's folder out of the paths in a text. */
export function relativeIn(text: string, { dir }: SourceLocator): string {
  const prefixes = [`file://${encodeURI(dir)}/`, `file://${dir}/`, `${dir}/`, `${dir}\\`];
  return prefixes.reduce((rest, prefix) => rest.replaceAll(prefix, ''), plainOutput(text));
}

function withoutFrames(text: string): string {
  const lines = text.split(/\r?\n/).map((line) => line.slice(0, MAX_MESSAGE_CHARS).trimEnd());
  const kept = lines.filter((line) => line && !NOT_THE_MESSAGE.test(line)).slice(0, 20);
  const indent = Math.min(...kept.map((line) => line.search(/\S/)));
  return clipEnd(kept.map((line) => line.slice(indent)).join('\n'), MAX_MESSAGE_CHARS);
}

function failureOf(test: TestResult, origin: SourceLocator, index: number): FailingTest {
  const relative = (text: string | null | undefined): string => relativeIn(text ?? '', origin);
  const file = test.file ? origin.find(relative(test.file)) : undefined;
  const trace = relative(test.trace?.slice(0, MAX_TRACE_CHARS));
  const positions = [...trace.matchAll(POSITION)].flatMap(([, name = '', line]) => {
    const path = origin.find(name);
    return path ? { path, line: Number(line) } : [];
  });
  // The line that failed is a better place to open than the test's first.
  const position = file
    ? (positions.find(({ path }) => path === file) ?? { path: file, line: test.line ?? undefined })
    : positions[0];
  return {
    name: clipEnd(relative(test.name), 200),
    message: index < MAX_MESSAGES ? withoutFrames(relative(test.message)) : '',
    ...position,
    ...(test.status === 'unloaded' && { isUnloaded: true }),
  };
}

/** Only the first thousand failures are kept, and only the first fifty have messages. */
export function failuresAmong(tests: TestResult[], origin: SourceLocator): FailingTest[] {
  return tests
    .filter((test) => hasFailed(test) && test.name)
    .slice(0, MAX_FAILURES)
    .map((test, index) => failureOf(test, origin, index));
}

/** Finds the source file that a runner means, among paths below the first root. */
export function sourceFinder(paths: Set<string>, folder: string): SourceLocator['find'] {
  const found = new Map<string, string | undefined>();
  let byName: Map<string, string[]> | undefined;
  const withName = (name: string): string[] => {
    byName ??= groupBy([...paths], (path) => posix.basename(path));
    return byName.get(posix.basename(name)) ?? [];
  };
  const find = (name: string): string | undefined => {
    if (posix.isAbsolute(name) || name.includes('node_modules/')) return undefined;
    // A Go file comes with the name of its package, whose end is its folder.
    const segments = name.split('/');
    const ends = name.endsWith('.go')
      ? segments.map((_, at) => segments.slice(at).join('/'))
      : [name];
    const exact = ends
      .flatMap((end) => [posix.join(folder, end), end])
      .find((path) => paths.has(path));
    if (exact) return exact;
    // The runner may have been started in one package of many.
    const alike = withName(name).filter((path) => path.endsWith(`/${name}`));
    return alike.length === 1 ? alike[0] : undefined;
  };
  return (written) => {
    const name = posix.normalize(written.replaceAll('\\', '/'));
    if (!found.has(name)) found.set(name, find(name));
    return found.get(name);
  };
}
