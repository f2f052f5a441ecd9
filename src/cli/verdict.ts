import type { Verdict } from '../checks/verdict';
import { verdictLine, verdictText } from '../checks/verdict-text';
import { stderr } from './terminal';

export function printVerdictLine(verdict: Verdict): void {
  const { status } = verdict;
  stderr.line(
    verdictLine(verdict),
    status === 'passed' ? 'green' : status === 'failed' ? 'red' : 'yellow',
  );
}

export function printVerdict(verdict: Verdict): void {
  printVerdictLine(verdict);
  for (const detail of verdictText(verdict).split('\n').slice(1)) stderr.line(`  ${detail}`);
}
