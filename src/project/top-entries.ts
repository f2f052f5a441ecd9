import type { Boundary } from '../policy/boundary';
import { oneLine } from '../util/text';
import { NEVER_SOURCE } from '../workspace/gitignore';
import type { Workspace } from '../workspace/workspace';

const MAX_ENTRIES = 20;

/** Lists what lies at the top of the workspace. Without a few real names, models invent paths. */
export async function topEntries(workspace: Workspace, boundary: Boundary): Promise<string[]> {
  if (workspace.roots.length > 1) return [];
  const names = (await workspace.list(''))
    .filter(([name]) => !name.startsWith('.') && !NEVER_SOURCE.includes(name))
    .map(([name, kind]) => (kind === 'folder' ? `${name}/` : name))
    .sort();
  const shown = names
    .slice(0, MAX_ENTRIES)
    .filter((name) => !boundary.isHidden(name))
    .map((name) => oneLine(name, 40));
  return names.length > MAX_ENTRIES ? [...shown, 'and more'] : shown;
}
