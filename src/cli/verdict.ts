import type { Verdict } from '../checks/verdict';
import { verdictText } from '../checks/verdict-text';
import { stderr } from './terminal';

export function printVerdict(verdict: Verdict): void {
  const [line = '', ...details] = verdictText(verdict).split('\n');
  const { status } = verdict;
  stderr.line(line, status === 'passed' ? 'green' : status === 'failed' ? 'red' : 'yellow');
  for (const detail of details) stderr.line(`  ${detail}`);
}
