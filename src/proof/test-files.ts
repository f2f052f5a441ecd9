import { posix } from 'node:path';
import type { FileReview } from '../changes/file-review';
import { RUNNERS } from '../checks/runners/all';
import type { TestFile } from '../checks/runners/runner';
import { escapeRegExp } from '../util/text';
import { isCode } from '../workspace/file-kinds';
import type { Mentions } from './mentions';
import { ROOT, type TestRun } from './trial';

const TEST_FOLDER = /^(t|(.*?\/)??(tests?|specs?|e2e|__tests__|\w+[_-]tests?))\//;
const TEST_NAME = /[._](test|spec|test-d)\.\w+$|(^|\/)(test_[^/]*\.py|tests?\.\w+)$/;
const SETTINGS = /(^|\/)(\.|[^/]*\.(config|conf)\.|setup\.py$)/;

/** A `test` holds tests that the checks ran. An `unrun` file is named like one, and a `helper` serves them. */
export type TestRole = 'test' | 'unrun' | 'helper';

export function textOfFile({ path, before, after }: FileReview): TestFile {
  return { path, text: (after.length > 0 ? after : before).join('') };
}

/** Whether the test is in this file. A JUnit report names only a class, which is named after its file. */
export function holds(file: TestFile, test: TestRun): boolean {
  if (test.path) return test.path === file.path;
  if (test.runner?.declares) return test.runner.declares(file, test);
  // A compiled test lies among ignored files, under the name of its source.
  if (test.group.startsWith(ROOT))
    return (
      looksLikeTests(file.path) && posix.parse(test.group).name === posix.parse(file.path).name
    );
  const stem = `/${file.path.replace(/\.\w+$/, '')}`;
  const names = test.group.replace(/\$.*/, '').split('.');
  const isAlike = [names, names.slice(0, -1)].some(
    (own) => own.length > 0 && stem.endsWith(`/${own.join('/')}`),
  );
  return isAlike && isCode(file.path) && /test|spec/i.test(file.path);
}

/** Whether the path alone suggests that the file is no shipped code. */
export function looksLikeTests(path: string): boolean {
  return (
    TEST_FOLDER.test(path) ||
    (isCode(path) && TEST_NAME.test(path)) ||
    RUNNERS.some(({ serves }) => serves?.test(path))
  );
}

/** Matches a line that imports the file. */
export function importOf(path: string, withFolder: boolean): RegExp {
  const parts = path
    .replace(/\.\w+$/, '')
    .replace(/\/(index|__init__)$/, '')
    .split('/');
  const name = parts
    .slice(withFolder ? -2 : -1)
    .map(escapeRegExp)
    .join('(?:[/.]| import (?:.*, *)?)');
  const byPath = `\\b(from|import|require|include)\\b[ (]*['"]([^'"\\n]*/)?${name}(\\.\\w+)?['"]`;
  const byName = `^[ \\t]*(from|import|use)\\b[^'"\\n]*\\b${name}\\b[^'"\\n]*$|\\bextends ${name}\\b`;
  return new RegExp(`${byPath}|${byName}`, 'm');
}

/** Tells the tests and their helpers from the code. In doubt, a file is code. */
export class TestFiles {
  private readonly reported: Set<string>;

  constructor(
    private readonly tests: TestRun[],
    private readonly mentions: Mentions,
    /** A check without a runner names no files, so there a name has to do. */
    private readonly goesByName: boolean,
  ) {
    // Node takes any file in a folder named `test` for a test, even one of shipped code.
    this.reported = new Set(tests.flatMap(({ path, isBare }) => (path && !isBare ? path : [])));
  }

  /** `relative` is the file's path below the first root. */
  async roleOf(file: FileReview, relative: string): Promise<TestRole | undefined> {
    const own = textOfFile(file);
    const hasTests = this.tests.some(
      (test) => holds(own, test) && (!test.isBare || /assert|throw/.test(own.text)),
    );
    const isServing = RUNNERS.some(({ serves }) => serves?.test(relative));
    const isNamed = isCode(relative) && TEST_NAME.test(relative);
    if (
      this.reported.has(file.path) ||
      (hasTests && !this.tests.some(({ path }) => path === file.path))
    )
      return 'test';
    if (
      !isServing &&
      (!(isNamed || this.liesAmongTests(relative)) || (await this.isShipped(relative, isNamed)))
    )
      return undefined;
    if (hasTests || ((isNamed || !isServing) && isCode(relative) && this.goesByName)) return 'test';
    return isNamed && !relative.includes('.test-d.') ? 'unrun' : 'helper';
  }

  /** Below the top, a folder named `test` may hold tools for testing that the project ships. */
  private liesAmongTests(path: string): boolean {
    const [folder] = TEST_FOLDER.exec(path) ?? [];
    if (!folder || posix.dirname(folder) === '.') return Boolean(folder);
    const inside = this.mentions.paths.filter(
      (other) => other !== path && other.startsWith(folder),
    );
    const hasOwnTest = inside.some(
      (other) => other.replace(TEST_NAME, '') === path.replace(/\.\w+$/, ''),
    );
    return !hasOwnTest && inside.some((other) => this.reported.has(other) || TEST_NAME.test(other));
  }

  private async isShipped(path: string, isNamed: boolean): Promise<boolean> {
    if (!isCode(path)) return false;
    const others = this.mentions.paths.filter(
      (other) =>
        !looksLikeTests(other) &&
        !SETTINGS.test(other) &&
        !this.reported.has(other) &&
        !/test/i.test(posix.basename(other)),
    );
    // A name such as `tests.py` or `test.js` is too common a word to look for by itself.
    const withFolder = !isNamed || /^tests?\./.test(posix.basename(path));
    return (
      (path.includes('/') || !withFolder) &&
      (await this.mentions.has(importOf(path, withFolder), others, posix.dirname(path))) === true
    );
  }
}
