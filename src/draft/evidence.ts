import { isCheck } from '../chat/turn-summary';
import type { Content } from '../exec/place';
import type { Run } from '../exec/run';
import { sha256 } from '../util/hash';
import { fingerprint } from '../workspace/workspace';
import { installPart } from './installs';

export interface Evidence {
  status: 'passed' | 'failed' | 'stale' | 'unverified';
  run: Run;
}

/** Identifies everything that a command saw in place of the disk. */
export function contentKey(content: Content): string {
  const files = [...content].map(([path, state]) => `${path}\0${fingerprint(state)}`);
  return sha256(files.sort().join('\0'));
}

function checksADraft(run: Run): boolean {
  return run.content !== undefined && isCheck(run) && installPart(run.command) !== run.command;
}

function statusOf(run: Run, content: string, lastChange: number): Evidence['status'] {
  if (run.content !== content || lastChange > run.startedAt + 1) return 'stale';
  if (run.unverified) return 'unverified';
  return run.exitCode === 0 ? 'passed' : 'failed';
}

/** For each check, its latest run on exactly this content or, failing that, its latest. Newest last. */
export function evidenceFor(runs: Run[], content: string, lastChange: number): Evidence[] {
  const byCommand = new Map<string, Evidence>();
  for (const run of runs.filter(checksADraft)) {
    const status = statusOf(run, content, lastChange);
    const earlier = byCommand.get(run.command);
    if (status === 'stale' && earlier && earlier.status !== 'stale') continue;
    byCommand.delete(run.command);
    byCommand.set(run.command, { run, status });
  }
  return [...byCommand.values()];
}
