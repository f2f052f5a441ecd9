import { Changeset } from '../changes/changeset';
import type { Attachment } from '../chat/attachment';
import type { Boundary } from '../policy/boundary';
import { gitDiff } from '../project/git-diff';
import { bareLines } from '../text/lines';
import { Files } from '../tools/files';
import { KNOWS_ALL } from '../tools/knowledge';
import { Problem } from '../util/errors';
import { clipEnd } from '../util/text';
import { contentHash, type Workspace } from '../workspace/workspace';

const MAX_ATTACHED_CHARS = 40_000;
const MAX_LISTED_FILES = 300;

/** Through the same boundary as the agent's tools, so that a hidden file cannot be mentioned. */
export function mentionableFiles(workspace: Workspace, boundary: Boundary): Files {
  return new Files(new Changeset(workspace), boundary, KNOWS_ALL);
}

export function listFiles(files: Files, path: string, glob: string | undefined): Promise<string[]> {
  return files.finder.list({
    path,
    glob,
    limit: MAX_LISTED_FILES,
    signal: AbortSignal.timeout(10_000),
  });
}

export async function diffAttachment({ changeset, boundary }: Files): Promise<Attachment> {
  return {
    label: 'Uncommitted changes',
    text: (await gitDiff(changeset.workspace, boundary)) || 'There are none.',
  };
}

export async function folderAttachment(files: Files, path: string): Promise<Attachment> {
  const paths = await listFiles(files, files.resolve(path, 'read'), undefined);
  return { label: `${path.replace(/\/$/, '')}/`, text: paths.sort().join('\n') };
}

export async function fileAttachment(
  files: Files,
  path: string,
  lines?: [number, number],
): Promise<Attachment> {
  const file = await files.openExisting(path, 'read');
  if (!lines)
    return { label: path, text: file.text, seen: { [file.path]: contentHash(file.state) } };
  const [first, last] = lines;
  const part = bareLines(file.text).slice(first - 1, last);
  if (part.length === 0) throw new Problem(`${path} has no line ${first}.`);
  return { label: `${path}:${first}-${last}`, text: part.join('\n') };
}

export function fitted(
  { label, text = '', seen }: Attachment,
  window: number | undefined,
): Attachment {
  const maxChars = Math.min(MAX_ATTACHED_CHARS, window ?? MAX_ATTACHED_CHARS);
  return text.length <= maxChars
    ? { label, text, seen }
    : { label, text: `${clipEnd(text, maxChars)}\n[Cut here. Use the tools for the rest.]` };
}
