import { blocksOf, type FailureText, type ReportReader, total } from './reader';

const RESULT = /^( *)(not )?ok\b *\d* *(?:- )?(.*)/;
const BARE_FILE = /^(?:ok \d+ -|✔) (.*\.[cm]?[jt]s)(?: \([\d.]+ms\))?$/;
const DIRECTIVE = / *# *(skip|todo)\b.*/i;
const BOOKKEEPING = /^\s*(---|\.\.\.|(duration_ms|location|failureType|type|code|name|signal|at):)/;

function failingBlocks(lines: string[]): FailureText[] {
  const blocks: FailureText[] = [];
  const parents: string[] = [];
  let open: FailureText | undefined;
  // Node prints why a file did not load before the file's result.
  let printed: string[] = [];
  const isNode = lines.some((line) => line.startsWith('# Subtest: '));
  for (const line of lines) {
    const [, indent, subtest] = /^( *)# Subtest: (.*)/.exec(line) ?? [];
    const [result, depth = '', not, title = ''] = RESULT.exec(line) ?? [];
    if (subtest !== undefined) {
      parents.splice((indent?.length ?? 0) / 4, parents.length, subtest);
    } else if (result) {
      const name = [...parents.slice(0, depth.length / 4), title].join(' › ');
      open = not && !DIRECTIVE.test(title) ? { name, lines: printed } : undefined;
      if (open) blocks.push(open);
      printed = [];
    } else if (isNode && line.startsWith('# ') && !/^# [a-z_]+ [\d.]+$/.test(line)) {
      printed.push(line.slice(2));
    } else if (/^\s+\.\.\.$|^\d+\.\.\d+/.test(line)) {
      open = undefined;
    } else {
      open?.lines.push(line);
    }
  }
  const messageOf = ({ lines: all }: FailureText): string[] => {
    const stack = all.findIndex((line) => /^\s*stack:/.test(line));
    return all.slice(0, stack === -1 ? undefined : stack).filter((line) => !BOOKKEEPING.test(line));
  };
  // A frame of the stack is a better place to open than the test's first line.
  const startLast = (a: string, b: string): number =>
    Number(/^\s*location:/.test(a)) - Number(/^\s*location:/.test(b));
  return blocks
    .filter((block) => !block.lines.some((line) => /failureType: 'subtestsFailed'/.test(line)))
    .map((block) => ({
      ...block,
      lines: block.lines.toSorted(startLast),
      message: messageOf(block),
    }));
}

/** Reads TAP from any producer but node --test, which reports its own counts. */
export const readTap: ReportReader = (lines) => {
  const hasPlan = lines.some((line) => /^(TAP version \d+|1\.\.\d+( *#.*)?)$/.test(line));
  if (!hasPlan || lines.some((line) => /^# duration_ms /.test(line))) return undefined;
  const results = lines.flatMap((line) => (/^ *(not )?ok( |$)(?! +\S+\t)/.test(line) ? line : []));
  const blocks = failingBlocks(lines.filter((line) => !/^ok +\S+\t/.test(line)));
  const skipped = results.filter((line) => DIRECTIVE.test(line)).length;
  const failed = results.filter((line) => /^ *not/.test(line) && !DIRECTIVE.test(line)).length;
  return { counts: { passed: results.length - skipped - failed, failed, skipped }, blocks };
};

function specBlocks(lines: string[]): FailureText[] {
  const start = lines.indexOf('✖ failing tests:');
  const summary = start === -1 ? [] : lines.slice(start + 1);
  const places = summary.filter((line) => line.startsWith('test at '));
  return blocksOf(summary, /^✖ (.*?)(?: \([\d.]+ms\))?$/, /^\S/).map((block, index) => {
    const didNotLoad = block.lines.some((line) => line === "  'test failed'");
    const cause = didNotLoad ? lines.filter((line) => /^\w*Error\b/.test(line)) : [];
    const properties = block.lines.findIndex((line) => /^\s+at .* \{$/.test(line));
    return {
      name: block.name,
      lines: [...block.lines, places[index] ?? ''],
      message: [...cause, ...block.lines.slice(0, properties === -1 ? undefined : properties)],
    };
  });
}

/** Reads the output of node --test, with the TAP or the spec reporter. */
export const readNodeTest: ReportReader = (lines) => {
  if (!lines.some((line) => /^[#ℹ] duration_ms /.test(line))) return undefined;
  const counts = {
    passed: total(lines, /^[#ℹ] pass (\d+)$/),
    failed: total(lines, /^[#ℹ] (?:fail|cancelled) (\d+)$/),
    skipped: total(lines, /^[#ℹ] (?:skipped|todo) (\d+)$/),
  };
  const blocks = counts.failed > 0 ? [...failingBlocks(lines), ...specBlocks(lines)] : [];
  const bareFiles = lines.flatMap((line) => BARE_FILE.exec(line)?.[1] ?? []);
  return { counts, blocks, bareFiles };
};
