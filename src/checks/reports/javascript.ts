import type { Counts } from '../check';
import { blocksOf, FOUND_NONE, type ReportReader, total } from './reader';

/** A file that does not load has no tests to count, and is a failure all the same. */
function countsIn(summaries: string[], unloaded: number): Counts {
  return {
    passed: total(summaries, /(\d+) passed/),
    failed: total(summaries, /(\d+) failed/) + unloaded,
    skipped: total(summaries, /(\d+) (?:skipped|todo)/),
  };
}

export const readJest: ReportReader = (lines) => {
  const summaries = lines.filter((line) => /^Tests: .*\d+ total$/.test(line));
  if (summaries.length === 0) {
    return lines.some((line) => /^No tests found, exiting/.test(line)) ? FOUND_NONE : undefined;
  }
  const repeated = lines.indexOf('Summary of all failing tests');
  const files = blocksOf(lines.slice(repeated + 1), /^ ?FAIL +(\S+)/, /^( ?PASS |Test Suites:)/);
  const blocks = files.flatMap((file) =>
    blocksOf(file.lines, /^ {2}● (?!Console$)(.+)/, /^ {2}● /).map(({ name, lines: own }) => ({
      name,
      message: own,
      lines: [...own, `${file.name}:1`],
    })),
  );
  const unloaded = blocks.filter(({ name }) => name === 'Test suite failed to run').length;
  return { counts: countsIn(summaries, unloaded), blocks };
};

export const readVitest: ReportReader = (lines) => {
  const summaries = lines.filter((line) => /^ +Tests {2}(no tests|\d.*\(\d+\))$/.test(line));
  if (summaries.length === 0) {
    return lines.some((line) => /^No test files found, exit/.test(line)) ? FOUND_NONE : undefined;
  }
  const found = blocksOf(lines, /^ FAIL {2}(.+)/, /^⎯|^ Test Files /);
  // Tests that fail alike share one message, which follows the last of them.
  const blocks = found.map((block, index) => {
    const own = found.slice(index).find((later) => later.lines.length > 0)?.lines ?? [];
    const [file = '', ...titles] = block.name.replace(/ \[ .* \]$/, '').split(' > ');
    return { name: titles.join(' › ') || file, message: own, lines: [...own, `${file}:1`] };
  });
  return { counts: countsIn(summaries, total(lines, /^⎯+ Failed Suites (\d+)/)), blocks };
};

export const readMocha: ReportReader = (lines) => {
  if (!lines.some((line) => /^ +\d+ passing \(\w+\)$/.test(line))) {
    return lines.some((line) => /^Error: No test files found/.test(line)) ? FOUND_NONE : undefined;
  }
  const counts = {
    passed: total(lines, /^ +(\d+) passing \(/),
    failed: total(lines, /^ +(\d+) failing$/),
    skipped: total(lines, /^ +(\d+) pending$/),
  };
  const lists = blocksOf(lines, /^ +(\d+) failing$/, /^(> |[|=-]{10})| \d+ passing \(/);
  const blocks = lists
    .flatMap((list) => blocksOf(list.lines, /^ {2}\d+\) (.*)/, /^ {2}\d+\) /))
    .map(({ name, lines: rest }) => {
      // The title runs over one line for each suite, and ends with a colon.
      const all = [name, ...rest];
      const end = all.findIndex((line) => line.endsWith(':')) + 1 || 1;
      const titles = all.slice(0, end).map((line) => line.trim());
      return { name: titles.join(' › ').replace(/:$/, ''), lines: all.slice(end) };
    });
  return { counts, blocks };
};
