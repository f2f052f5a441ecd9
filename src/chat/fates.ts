import type { FileDiff } from '../changes/diff-view';
import type { EventOf } from './events';

/** What has become of the change to one file. */
export type Fate = 'accepted' | 'partial' | 'rejected' | 'reverted';

/** Returns each file's fate, or an empty map if the write failed in whole or in part. */
export function fatesOf(
  files: FileDiff[],
  { outcome, decisions }: EventOf<'settled'>,
  takenBack: string[] = [],
): Map<string, Fate> {
  const fateOf = (path: string, index: number): Fate => {
    const own: string[] = decisions?.[index] ?? [outcome];
    if (own.every((decision) => decision === 'rejected')) return 'rejected';
    if (takenBack.includes(path)) return 'reverted';
    return own.includes('rejected') ? 'partial' : 'accepted';
  };
  const known = outcome === 'unwritten' || outcome === 'torn' ? [] : files;
  return new Map(known.map(({ path }, index) => [path, fateOf(path, index)]));
}
