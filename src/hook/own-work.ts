import { traced } from '../util/trace';
import { git } from '../workspace/git';

// These entries of the reflog lead to a commit that was there already.
const ARRIVAL = /^$|^(checkout|reset):|: Fast-forward$|^[^:]*\((start|finish|abort)\):/;
const MAX_COMMITS = 1000;

/**
 * Gives the commit on which a session's own work lies. That is its first, unless it has since
 * pulled or checked out commits that it did not make.
 */
export async function baseOfOwnWork(
  dir: string,
  { commit, at = 0 }: { commit: string; at?: number },
): Promise<string> {
  const linesOf = async (args: string[]): Promise<string[]> =>
    ((await git(dir, args).catch(traced('Reading the history'))) ?? '').split('\n');
  const history = await linesOf(['rev-list', '--first-parent', `-${MAX_COMMITS}`, 'HEAD']);
  if (history[0] === commit) return commit;
  const since = `--since=${new Date(at).toISOString()}`;
  const [reached, made] = [new Set([commit]), new Set<string>()];
  for (const entry of await linesOf([
    'log',
    '--walk-reflogs',
    '--format=%H%x00%gs',
    since,
    'HEAD',
  ])) {
    const [hash = '', action = ''] = entry.split('\0');
    (ARRIVAL.test(action) ? reached : made).add(hash);
  }
  return (
    history.find((hash) => hash === commit || (reached.has(hash) && !made.has(hash))) ?? commit
  );
}
