import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { showsFailure } from '../checks/verdict';
import { STATUS_WORDS } from '../checks/verdict-text';
import type { Proved } from '../host/without-chat';
import { type FailKind, gapsOf } from '../proof/gaps';
import { oldTestText, proofLine } from '../proof/proof-text';
import { redact } from '../util/secrets/redact';
import { clipMiddle, fenced, joinLines } from '../util/text';
import { relativeInside } from '../workspace/paths';
import { repositoryOf } from '../workspace/repository';
import type { Terminal } from './terminal';

// GitHub drops a step's summary of over 1 MiB, and a character takes up to three bytes.
const MAX_SUMMARY_CHARS = 300_000;

/** Marks the findings on a pull request's lines. GitHub shows only the first ten of a level, so the worst come first. */
export function annotate(
  terminal: Terminal,
  { proof, verdict }: Proved,
  failing: readonly FailKind[],
  root: string,
): void {
  const top = repositoryOf(root)?.top ?? root;
  const mark = (
    isError: boolean,
    title: string,
    { path, line, endLine }: { path?: string; line?: number; endLine?: number },
    text: string,
  ): void => {
    const file = path && relativeInside(top, join(root, path));
    terminal.workflowCommand(
      isError ? 'error' : 'warning',
      { file, line, endLine, title: `Redline: ${title}` },
      text,
    );
  };
  for (const check of verdict.checks.filter(({ status }) => status !== 'passed')) {
    const tests = showsFailure(check) ? (check.result?.failures ?? []) : [];
    for (const test of tests) mark(true, 'A test fails', test, joinLines(test.name, test.message));
    if (tests.length === 0 || check.reason)
      mark(true, STATUS_WORDS[check.status], {}, joinLines(check.command, check.reason));
  }
  for (const test of proof.oldTests.filter(({ waiver }) => !waiver))
    mark(failing.includes('old-tests'), 'An old test changed', test, oldTestText(test));
  for (const gap of gapsOf(proof)) mark(failing.includes(gap.kind), 'A gap', gap, gap.text);
  for (const line of proof.lines.filter(
    ({ status }) => status === 'unknown' && failing.includes(status),
  ))
    mark(true, 'Unknown', line, line.reason ?? '');
}

export async function writeSummary(
  { proof, verdict }: Proved,
  report: string,
  isRefused: boolean,
): Promise<void> {
  const file = process.env.GITHUB_STEP_SUMMARY;
  const status =
    isRefused && verdict.status === 'passed'
      ? 'Not proved'
      : STATUS_WORDS[verdict.status ?? 'unverified'];
  const heading = `### Redline: ${status} · ${proofLine(proof)}`;
  if (file)
    await appendFile(
      file,
      `${heading}\n\n${fenced(redact(clipMiddle(report, MAX_SUMMARY_CHARS)))}\n`,
    );
}
