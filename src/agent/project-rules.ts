import type { Boundary } from '../policy/boundary';
import { rootFolders, rulesIn } from '../project/handbook';
import { describeSkills, findSkills } from '../project/skills';
import { oneLine } from '../util/text';
import { NEVER_SOURCE } from '../workspace/gitignore';

import type { Host } from './host';
import type { Turn } from './turn';

function maxRuleChars(window: number): number {
  return Math.min(32_000, Math.floor(window / 2));
}

const MAX_ENTRIES = 20;

/** Without a few real names, models invent paths. */
export async function topEntries({ workspace }: Host, boundary: Boundary): Promise<string[]> {
  if (workspace.roots.length > 1) return [];
  const entries = (await workspace.list('')).filter(
    ([name]) => !name.startsWith('.') && !NEVER_SOURCE.includes(name),
  );
  const names = entries
    .map(([name, kind]) => (kind === 'folder' ? `${name}/` : name))
    .sort()
    .slice(0, MAX_ENTRIES);
  const shown = names.filter((name) => !boundary.isHidden(name)).map((name) => oneLine(name, 40));
  return entries.length > MAX_ENTRIES ? [...shown, 'and more'] : shown;
}

/** What the project adds to the system prompt. */
export async function loadHandbook(
  host: Host,
  boundary: Boundary,
  window: number,
): Promise<string> {
  const { workspace } = host;
  if (!host.settings().trusted) return '';
  const rules = await Promise.all(
    rootFolders(workspace).map((folder) =>
      rulesIn(workspace, boundary, folder, maxRuleChars(window)),
    ),
  );
  return [...rules, describeSkills(await findSkills(workspace, boundary))]
    .filter(Boolean)
    .join('\n\n');
}

/** Gives the model a folder's own rules once, when a tool first touches that folder. */
export async function noteNestedRules({
  host: { workspace },
  files,
  chat,
  window,
  settings,
}: Turn): Promise<void> {
  const folders = files.newlyTouched.splice(0);
  if (!settings().trusted) return;
  const roots = rootFolders(workspace);
  for (const folder of folders) {
    if (folder === '' || roots.includes(folder) || chat.ledger.rules.has(folder)) continue;
    const isFolder = (await workspace.stat(folder))?.kind === 'folder';
    const text =
      isFolder && (await rulesIn(workspace, files.boundary, folder, maxRuleChars(window.size) / 2));
    if (text) chat.emit({ type: 'note', text, source: folder });
  }
}
