import { decode } from '../text/encoding';
import { realLocation } from './disk';
import { diskPath, fromDiskPath } from './paths';
import type { Workspace } from './workspace';

/**
 * Reads a project's own configuration or rules, in any encoding. Links are followed inside the
 * workspace.
 */
export async function readOptionalText(
  workspace: Workspace,
  path: string,
): Promise<string | undefined> {
  const kind = (await workspace.stat(path))?.kind;
  if (kind === undefined || kind === 'folder') return undefined;
  const file = diskPath(workspace.roots, path);
  const real = file ? fromDiskPath(workspace.roots, realLocation(file)) : path;
  const state = real === undefined ? undefined : await workspace.read(real);
  return state?.kind === 'file' ? decode(state.bytes)?.text : undefined;
}
