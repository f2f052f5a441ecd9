import type { Boundary } from '../policy/boundary';
import { type OnSkipped, rootFolders, rulesIn } from '../project/handbook';
import { describeSkills, findSkills } from '../project/skills';
import type { Workspace } from '../workspace/workspace';
import type { Turn } from './turn';

function maxRuleChars(window: number): number {
  return Math.min(32_000, Math.floor(window / 2));
}

/** What the project adds to the system prompt. */
export async function loadHandbook(
  workspace: Workspace,
  boundary: Boundary,
  window: number,
  onSkipped: OnSkipped,
): Promise<string> {
  const sections = await Promise.all([
    ...rootFolders(workspace).map((folder) =>
      rulesIn(workspace, boundary, folder, maxRuleChars(window), onSkipped),
    ),
    findSkills(workspace, boundary, onSkipped).then(describeSkills),
  ]);
  return sections.filter(Boolean).join('\n\n');
}

/** Gives the model a folder's own rules once, when a tool first touches that folder. */
export async function noteNestedRules({
  workspace,
  policy,
  files,
  chat,
  window,
}: Turn): Promise<void> {
  const folders = files.newlyTouched.splice(0);
  if (!policy().trusted) return;
  const roots = rootFolders(workspace);
  for (const folder of folders) {
    if (folder === '' || roots.includes(folder) || chat.ledger.rules.has(folder)) continue;
    if ((await workspace.stat(folder))?.kind !== 'folder') continue;
    const text = await rulesIn(
      workspace,
      files.boundary,
      folder,
      maxRuleChars(window.size) / 2,
      (notice) => chat.tellUserOnce(notice),
    );
    if (text) chat.emit({ type: 'note', text, source: folder });
  }
}
