import type { Boundary } from '../policy/boundary';
import { clipEnd } from '../util/text';
import { trace } from '../util/trace';
import { joinPath, pathOf } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import type { Workspace } from '../workspace/workspace';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];

export type OnSkipped = (notice: string) => void;

export function rootFolders({ roots }: Workspace): string[] {
  return roots.map((root) => pathOf(roots, { root, relative: '' }));
}

/** Text that goes to the model, so a link to a hidden file is as good as absent. */
export async function readForModel(
  workspace: Workspace,
  boundary: Boundary,
  path: string,
  onSkipped: OnSkipped,
): Promise<string | undefined> {
  if (!(await workspace.stat(path))) return undefined;
  let real: string;
  try {
    real = boundary.resolve(path, 'read');
  } catch (error) {
    trace('Reading project rules', error);
    return undefined;
  }
  const text = await readOptionalText(workspace, real);
  if (text === undefined)
    onSkipped(`${path} was not loaded: it is not text. Remove its NUL bytes, or save it as UTF-8.`);
  return text;
}

/** The rules that a folder sets for the agent, with a heading that says where they hold. */
export async function rulesIn(
  workspace: Workspace,
  boundary: Boundary,
  folder: string,
  maxChars: number,
  onSkipped: OnSkipped,
): Promise<string | undefined> {
  for (const name of NAMES) {
    const path = joinPath(folder, name);
    const text = (await readForModel(workspace, boundary, path, onSkipped))?.trim();
    if (!text) continue;
    const rest = text.length > maxChars ? `\n[Cut here. Read ${path} for the rest.]` : '';
    return `Project rules${folder && ` for ${folder}/`}, from ${path}:\n${clipEnd(text, maxChars)}${rest}`;
  }
  return undefined;
}
