import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../../workspace/repository';

/** Git keeps one of these while a rebase, a merge, a cherry-pick or `git am` waits for the user. */
const UNDER_WAY = ['rebase-merge', 'rebase-apply', 'MERGE_HEAD', 'CHERRY_PICK_HEAD', 'sequencer'];

export const LEAVE_TO_USER =
  'A draft holds only files, so its commits would be lost. Resolve the files and finish: after Accept, the user is offered the next step of a rebase or merge.';

export function isUnderWay({ gitDir }: Repository): boolean {
  return UNDER_WAY.some((name) => existsSync(join(gitDir, name)));
}
