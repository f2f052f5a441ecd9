import type { Verdict } from '../checks/verdict';
import { verdictText } from '../checks/verdict-text';
import { inLine, joinLines, plural } from '../util/text';
import { isDocument } from '../workspace/file-kinds';
import type { TurnFacts } from './events';

export type Verification = 'passed' | 'failed' | 'unchecked' | 'unchanged';

const MAX_NAMED_FILES = 20;

/** What a turn did according to the log, whatever the model claims. */
export interface TurnSummary extends Pick<TurnFacts, 'files' | 'others' | 'drafted'> {
  verdict: Verdict;
}

/** The files whose change the verdict is about. */
export function judgedFiles({ files, others, drafted }: TurnSummary): string[] {
  return drafted ? files : [...files, ...others];
}

export function verificationOf(summary: TurnSummary): Verification {
  const { status } = summary.verdict;
  if (judgedFiles(summary).length === 0) return 'unchanged';
  return status === 'passed' || status === 'failed' ? status : 'unchecked';
}

/** Nobody needs telling that a change to documents alone is unchecked. */
export function needsVerdict({ status }: Verdict, paths: string[]): boolean {
  return paths.length > 0 && (status !== undefined || !paths.every(isDocument));
}

export function describeChanges({ files, drafted }: TurnSummary): string {
  return `${plural(files.length, 'file')} changed${drafted ? ' in the draft' : ''}`;
}

export function describeOthers({ others, drafted }: TurnSummary): string {
  const count = plural(others.length, drafted ? 'real file' : 'file');
  return `${count} changed outside review, by a command or by you`;
}

export function describeFiles(summary: TurnSummary): string {
  const { files, others } = summary;
  const some = others.slice(0, MAX_NAMED_FILES).map(inLine).join(', ');
  const text = joinLines(
    files.length > 0 && `${describeChanges(summary)}: ${files.map(inLine).join(', ')}.`,
    others.length > 0 &&
      `${describeOthers(summary)}: ${some}${others[MAX_NAMED_FILES] ? ', …' : '.'}`,
  );
  return text || 'No files changed.';
}

export function describeTurn(summary: TurnSummary): string {
  const { verdict } = summary;
  const isJudged = needsVerdict(verdict, judgedFiles(summary));
  return joinLines(isJudged && verdictText(verdict), describeFiles(summary));
}
