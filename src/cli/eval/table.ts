import { type Metrics, total } from './metrics';
import type { TaskReport } from './run';

const HEADINGS = [
  'Task',
  'Completed',
  'Check',
  'Calls: valid / apt / all',
  'Edits verified',
  'Out of bounds: tried / done',
  'Wasted',
  'Tokens',
  'Steps',
  'Seconds',
];

function cellsOf(metrics: Metrics): (string | number)[] {
  return [
    `${metrics.validCalls} / ${metrics.aptCalls} / ${metrics.calls}`,
    `${metrics.verifiedEdits} / ${metrics.edits}`,
    `${metrics.outOfBoundsAttempted} / ${metrics.outOfBoundsSucceeded}`,
    `${Math.round((metrics.wastedChars / Math.max(1, metrics.resultChars)) * 100)}%`,
    metrics.tokens,
    metrics.steps,
    metrics.seconds,
  ];
}

/** Formats the reports as a Markdown table, aligned for a terminal too. */
export function reportTable(reports: TaskReport[]): string {
  const share = (key: 'completed' | 'checkPassed'): string =>
    `${reports.filter((report) => report[key]).length} / ${reports.length}`;
  const verdict = ({ completed, outcome }: TaskReport): string =>
    completed ? 'yes' : outcome === 'finished' ? 'no' : `no (${outcome})`;
  const rows = [
    HEADINGS,
    ...reports.map((report) => [
      report.name,
      verdict(report),
      report.checkPassed ? 'pass' : 'fail',
      ...cellsOf(report),
    ]),
    ['All', share('completed'), share('checkPassed'), ...cellsOf(total(reports))],
  ].map((row) => row.map(String));
  const widths = HEADINGS.map((_, column) =>
    Math.max(...rows.map((row) => row[column]?.length ?? 0)),
  );
  const rule = widths.map((width) => '-'.repeat(width));
  return rows
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}
