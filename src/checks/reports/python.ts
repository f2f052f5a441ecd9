import { blocksOf, FOUND_NONE, type ReportReader, total } from './reader';

const SUMMARY = /^(=+ )?(no tests ran|\d+ [a-z ]+(, \d+ [a-z ]+)*) in [\d.]+s( \(.*\))?( =+)?$/;
const PROGRESS = /^([.sxXFE]+) +\[ *\d+%\]$/;
const LISTED = /^(?:FAILED|ERROR) ([^\s:]+\.\w+)(?:::([^\s[]+(?:\[.*?\](?= - |$))?))?(?: - (.*))?$/;

export const readPytest: ReportReader = (lines) => {
  const summaries = lines.filter((line) => SUMMARY.test(line));
  // With -qq there is no summary, only a letter for each test.
  const letters = lines.map((line) => PROGRESS.exec(line)?.[1] ?? '').join('');
  if (summaries.length === 0 && !letters) return undefined;
  const count = (word: RegExp, letter: RegExp): number =>
    summaries.length > 0 ? total(summaries, word) : (letters.match(letter)?.length ?? 0);
  const counts = {
    passed: count(/(\d+) x?passed/, /[.X]/g),
    failed: count(/(\d+) (?:failed|error)/, /[FE]/g),
    skipped: count(/(\d+) (?:skipped|xfailed)/, /[sx]/g),
  };
  if (counts.passed + counts.failed + counts.skipped === 0) return FOUND_NONE;

  const sections = blocksOf(
    lines,
    /^_+ (?!_ )(?:ERROR (?:collecting|at \w+ of) )?(.+?) _+$/,
    /^(=+|-+) .* (=+|-+)$/,
  ).map((section) => {
    const errors = section.lines.filter((line) => /^E\b/.test(line)).map((line) => line.slice(1));
    return { ...section, message: errors.length > 0 ? errors : undefined };
  });
  const listed = lines.flatMap((line) => {
    const [, file, test, summary = ''] = LISTED.exec(line) ?? [];
    if (!file) return [];
    const named = sections.filter(({ name }) => name === (test?.replaceAll('::', '.') ?? file));
    const section =
      named.find((own) => own.lines.some((text) => text.startsWith(file))) ?? named[0];
    const message = section?.message ?? [summary];
    return { name: test ?? file, message, lines: [...(section?.lines ?? []), `${file}:1`] };
  });
  return { counts, blocks: counts.failed === 0 ? [] : listed.length > 0 ? listed : sections };
};

export const readUnittest: ReportReader = (lines) => {
  if (!lines.some((line) => /^Ran \d+ tests? in /.test(line))) return undefined;
  const ran = total(lines, /^Ran (\d+) tests? in /);
  const summaries = lines.filter((line) => /^(OK|FAILED) \(/.test(line));
  const failed = total(summaries, /(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)/);
  const skipped = total(summaries, /(?:skipped|expected failures)=(\d+)/);
  if (ran + failed + skipped === 0) return FOUND_NONE;
  const blocks = blocksOf(lines, /^(?:FAIL|ERROR): (.+)/, /^(={20}|Ran \d+ test)/).map((block) => ({
    ...block,
    message: block.lines.filter((line) => !/^(\s|-{20}|Traceback )/.test(line)),
  }));
  return { counts: { passed: Math.max(0, ran - failed - skipped), failed, skipped }, blocks };
};
