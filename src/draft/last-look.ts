import { FileReview } from '../changes/file-review';
import { rebase } from '../changes/rebase';
import type { Review } from '../changes/review';
import { inSlices } from '../util/async';
import { type Change, sameContent, type Workspace } from '../workspace/workspace';

/** How a draft differs from what the user last had before them. */
export interface SinceLastLook {
  /** Holds the text and the hunk hashes that each differing file had at the last look. */
  changed: Map<string, { text: string; hunks: Set<string> }>;
  /** The draft no longer changes these files. */
  dropped: string[];
}

export async function sinceLastLook(
  review: Review,
  then: Change[],
  workspace: Workspace,
): Promise<SinceLastLook> {
  const earlier = new Map(then.map((change) => [change.path, change]));
  const changed: SinceLastLook['changed'] = new Map();
  await inSlices(review.files, async ({ path, change, before, twin }) => {
    const [old, encoding] = [earlier.get(path), workspace.encoding(path)];
    if (!old) return void changed.set(path, { text: before.join(''), hunks: new Set() });
    // What the user has done to the file meanwhile is no news to them.
    const moved = rebase(old, change.base, encoding);
    if (sameContent(moved.next, change.next)) return;
    const file = await FileReview.open(moved, encoding, twin && { ...twin, isSame: false });
    const hunks = new Set(file.hunks.map((_, index) => file.hashOf(index)));
    changed.set(path, { text: file.after.join(''), hunks });
  });
  return { changed, dropped: [...earlier.keys()].filter((path) => !review.file(path)) };
}
