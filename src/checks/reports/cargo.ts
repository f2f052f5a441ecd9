import { blocksOf, type ReportReader, total } from './reader';

export const readCargo: ReportReader = (lines) => {
  const summaries = lines.filter((line) => /^test result: (ok|FAILED)\. \d+ passed;/.test(line));
  if (summaries.length === 0) return undefined;
  const counts = {
    passed: total(summaries, /(\d+) passed/),
    failed: total(summaries, /(\d+) failed/),
    skipped: total(summaries, /(\d+) ignored/),
  };
  const printed = blocksOf(
    lines,
    /^---- (.+) stdout ----$/,
    /^(failures:|successes:|stack backtrace:|note: run with)/,
  );
  // With --nocapture a failure has no section of its own.
  const lists = blocksOf(lines, /^(failures):$/, /^\S/);
  const names = lists.flatMap((list) => list.lines.filter((line) => /^ {4}\S/.test(line)));
  const blocks = names.map((line) => {
    const name = line.trim();
    const own = printed.find((block) => block.name === name)?.lines ?? [];
    const inDocs = name.replace(/^(\S+\.rs) - .*\(line (\d+)\)$/, '$1:$2');
    const message = own.filter((text) => !/^thread '.*panicked at \S+:$/.test(text));
    return { name, message, lines: [inDocs, ...own] };
  });
  return { counts, blocks };
};
