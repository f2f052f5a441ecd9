import type { Run } from '../exec/run';
import { plural } from '../util/text';

export type Verification = 'passed' | 'failed' | 'unchecked' | 'unchanged';

/** What a turn did according to the log, whatever the model claims. */
export interface TurnSummary {
  files: string[];
  /** The changes are in the draft, and not yet in the files. */
  drafted?: true;
  verification: Verification;
  /** The last check that ran after the last edit. */
  check?: string;
}

const ONLY_LOOKS =
  /^(cd|ls|dir|pwd|cat|head|tail|wc|echo|printf|find|grep|rg|sed|awk|which|tree|true|sleep|mkdir|touch|cp|mv|rm|ln|chmod|git)(\s|$)/;

/** Listing or printing a file shows nothing about whether a change works. */
export function isCheck({ command }: Pick<Run, 'command'>): boolean {
  const parts = command.replace(/'[^']*'|"[^"]*"|\d?>&\d/g, '').split(/[;&|\n]+/);
  return parts.some((part) => part.trim() !== '' && !ONLY_LOOKS.test(part.trim()));
}

export function describeVerification({ verification, check }: TurnSummary): string {
  if (verification === 'passed') return `Checked after the last edit: ${check} passed.`;
  if (verification === 'failed') return `Checked after the last edit: ${check} failed.`;
  return verification === 'unchecked' ? 'No check ran after the last edit.' : '';
}

export function describeChanges({ files, drafted }: TurnSummary): string {
  return `${plural(files.length, 'file')} changed${drafted ? ' in the draft' : ''}`;
}

export function describeTurn(summary: TurnSummary): string {
  if (summary.files.length === 0) return 'No files changed.';
  const files = `${describeChanges(summary)}: ${summary.files.join(', ')}.`;
  return `${files} ${describeVerification(summary)}`;
}
