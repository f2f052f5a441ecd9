import type { Assignment } from '../agent/turn';
import type { Host } from '../host/host';
import { Boundary } from '../policy/boundary';
import { DEFAULT_BASE, gitDiff } from '../project/git-diff';
import { reportFinding } from '../tools/report-finding';
import { Problem } from '../util/errors';
import { clipEnd, fenced } from '../util/text';
import { traced } from '../util/trace';
import type { Workspace } from '../workspace/workspace';

const MAX_DIFF_CHARS = 200_000;
const FILE_HEADING = /^(?:\+\+\+ b\/|new file (?!mode))(.*)/gm;

export const FIND_DEFECTS =
  'Review the diff that follows. Look for defects, security risks and departures from the project rules; read the code around it where you need to. ' +
  'Call report_finding once for each real problem, and skip matters of taste. Then give a verdict in a sentence or two.';

export class NoChanges extends Problem {}

/** With no base named, this takes the uncommitted changes or, failing those, the branch's. */
async function diffToReview(workspace: Workspace, base: string): Promise<string> {
  const boundary = await Boundary.load(workspace, true);
  if (base) return gitDiff(workspace, boundary, base);
  const uncommitted = await gitDiff(workspace, boundary);
  return (
    uncommitted ||
    gitDiff(workspace, boundary, DEFAULT_BASE).catch(traced('Comparing the branch', ''))
  );
}

function cutToFit(diff: string, maxChars: number): string {
  const shown = fenced(clipEnd(diff, maxChars), 'diff');
  if (diff.length <= maxChars) return shown;
  const files = [...diff.matchAll(FILE_HEADING)].map(([, path]) => path);
  return `${shown}\nThe diff is cut. Read the rest in these files: ${files.join(', ')}`;
}

export async function findDefects(host: Host, base: string): Promise<Assignment> {
  // A repository's own git configuration can run programs.
  if (!host.settings().trusted) {
    throw new Problem('Code review runs git, which needs a trusted workspace.');
  }
  const diff = await diffToReview(host.workspace, base);
  if (!diff) throw new NoChanges('There are no changes to review.');
  return reviewOf(diff);
}

export function reviewOf(diff: string): Assignment {
  return {
    name: 'review',
    readOnly: true,
    tools: [reportFinding],
    brief: (window) => cutToFit(diff, Math.min(MAX_DIFF_CHARS, window * 1.2)),
  };
}
