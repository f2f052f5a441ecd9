import { Changeset } from '../changes/changeset';
import type { Attachment, Mention } from '../chat/attachment';
import { type Lines, markOf } from '../chat/seen';
import { Boundary } from '../policy/boundary';
import { gitDiff } from '../project/git-diff';
import { decode } from '../text/encoding';
import { bareLines } from '../text/lines';
import { Files } from '../tools/files';
import { KNOWS_ALL } from '../tools/knowledge';
import { pictureOf } from '../tools/picture';
import { untilAborted } from '../util/async';
import { Denied, Problem } from '../util/errors';
import { clipEnd } from '../util/text';
import { PAGE_IS_DATA, type Site } from '../web/site';
import { readState } from '../workspace/disk';
import { contentHash, rootDir, type Workspace } from '../workspace/workspace';
import type { Host } from './host';
import { findSecrets } from './secret-files';
import { resourceAttachment, serverOf } from './server-offers';

const MAX_ATTACHED_CHARS = 40_000;
const MAX_LISTED_FILES = 300;
const TYPED = /(?<![^\s(])@(?:"([^"\n]+)"|((?:\([^\s()]*\)|\S)+?)(?=[,.;:!?)]*(?:\s|$)))/g;

/** Mentions pass the same boundary as the agent's tools, so a hidden file cannot be mentioned. */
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

async function diffAttachment({ changeset, boundary }: Files): Promise<Attachment> {
  return {
    label: 'Uncommitted changes',
    text: (await gitDiff(changeset.workspace, boundary)) || 'There are none.',
  };
}

async function folderAttachment(files: Files, path: string): Promise<Attachment> {
  const paths = await listFiles(files, files.resolve(path, 'read'), undefined);
  const cut = paths.length === MAX_LISTED_FILES ? ` (newest ${MAX_LISTED_FILES})` : '';
  return { label: `${path.replace(/\/$/, '')}/${cut}`, text: paths.sort().join('\n') };
}

export function linesLabel(path: string, [first, last]: [number, number]): string {
  return last > first ? `${path}:${first}-${last}` : `${path}:${first}`;
}

async function fileAttachment(
  files: Files,
  path: string,
  lines?: [number, number],
): Promise<Attachment> {
  const state = await files.changeset.read(files.resolve(path, 'read'));
  const image = state.kind === 'file' && pictureOf(path, state.bytes);
  if (image) return { label: path, image };
  const file = await files.openExisting(path, 'read');
  if (!lines)
    return { label: path, text: file.text, seen: { [file.path]: contentHash(file.state) } };
  const [first] = lines;
  const all = bareLines(file.text);
  const last = Math.min(lines[1], all.length);
  if (first > last) throw new Problem(`${path} has no line ${first}.`);
  const unseen: Lines[] = [
    [0, first - 1],
    [last, all.length],
  ];
  return {
    label: linesLabel(path, [first, last]),
    text: all.slice(first - 1, last).join('\n'),
    seen: {
      [file.path]: markOf(
        contentHash(file.state),
        unseen.filter(([start, end]) => start < end),
      ),
    },
  };
}

async function outsideAttachment({ workspace, home }: Host, path: string): Promise<Attachment> {
  const { outsideFile } = await import('../policy/outside');
  const outside = outsideFile(path, rootDir(workspace), home);
  const state = await readState(outside, path);
  const image = state.kind === 'file' && pictureOf(path, state.bytes);
  const text = state.kind === 'file' && !image ? decode(state.bytes)?.text : undefined;
  if (!image && text === undefined) throw new Problem(`${path} is neither text nor an image.`);
  return { label: path, outside, ...(image ? { image } : { text }) };
}

/** Naming an address is the approval for its host, and for no other. */
async function pageAttachment(
  { host, signal }: MentionSources,
  address: string,
): Promise<Attachment> {
  if (host.settings().mode === 'restricted')
    throw new Problem('Restricted mode does not use the web.');
  let isLocal = false;
  const admit = async (site: Site): Promise<void> => {
    isLocal ||= site.local !== undefined;
    if (site.host === new URL(address).host) return;
    throw new Problem(`It leads to another host. If you want that page, attach ${site.url}`);
  };
  const { fetchPage } = await import('../web/page');
  const { text } = await fetchPage(address, { admit, signal });
  const where = isLocal ? ' (on your own machine or network)' : '';
  return { label: `${address}${where}`, text: `[This is ${PAGE_IS_DATA}.]\n${text}` };
}

/** The sources from which mentions are read. */
export interface MentionSources {
  files: Files;
  host: Host;
  /** Stops the wait for a page or a resource. */
  signal: AbortSignal;
}

export async function mentionSources(
  host: Host,
  signal = new AbortController().signal,
): Promise<MentionSources> {
  const boundary = await Boundary.load(host.workspace, host.settings().trusted);
  return { files: mentionableFiles(host.workspace, boundary), host, signal };
}

/**
 * Reads a mention into an attachment. The editor's problems are not handled here, since the core
 * cannot read them.
 */
export async function attachmentOf(
  sources: MentionSources,
  { kind, path, lines }: Mention,
): Promise<Attachment> {
  const { files, host, signal } = sources;
  await findSecrets(host);
  if (kind === 'url') return pageAttachment(sources, path);
  if (kind === 'resource') return untilAborted(resourceAttachment(host, path), signal);
  if (kind === 'diff') return diffAttachment(files);
  if (kind === 'outside') return outsideAttachment(host, path);
  return kind === 'folder' ? folderAttachment(files, path) : fileAttachment(files, path, lines);
}

/** The names that follow `@` in a message. */
export function typedNames(text: string): string[] {
  return [...new Set([...text.matchAll(TYPED)].map(([, quoted, plain]) => quoted ?? plain ?? ''))];
}

/** A path that names no root is in the first root that has it. */
async function inAnyRoot(files: Files, path: string): Promise<string> {
  const { workspace } = files.changeset;
  const resolved = files.resolve(path, 'read');
  if (workspace.roots.length === 1) return path;
  for (const one of [resolved, ...workspace.roots.map(({ name }) => `${name}/${path}`)])
    if (await workspace.stat(files.resolve(one, 'read'))) return one;
  return path;
}

/** Returns undefined for a word that names nothing here, such as a decorator. */
export async function mentionNamed(
  { files, host }: MentionSources,
  name: string,
): Promise<Mention | undefined> {
  if (/^https?:\/\//i.test(name)) return { kind: 'url', path: name };
  if (await serverOf(host, name)) return { kind: 'resource', path: name };
  const [, typed = name, first, last = first] = /^(.*?):(\d+)(?:-(\d+))?$/.exec(name) ?? [];
  const path = await inAnyRoot(files, typed).catch((error) => {
    if (!(error instanceof Denied) || error.rule !== 'outside-workspace') throw error;
  });
  if (path === undefined) return { kind: 'outside', path: typed };
  const stat = await files.changeset.workspace.stat(files.resolve(path, 'read'));
  if (!stat) return name === 'diff' ? { kind: 'diff', path: '' } : undefined;
  if (stat.kind === 'folder') return { kind: 'folder', path };
  return { kind: 'file', path, lines: first ? [Number(first), Number(last)] : undefined };
}

/** Cuts an attachment that is too long for the window, and says so in its label. */
export function fitted(attachment: Attachment, window: number | undefined): Attachment {
  const { label, text = '' } = attachment;
  const maxChars = Math.min(MAX_ATTACHED_CHARS, window ?? MAX_ATTACHED_CHARS);
  if (text.length <= maxChars) return attachment;
  return {
    outside: attachment.outside,
    label: `${label} (cut to ${Math.ceil((100 * maxChars) / text.length)}%)`,
    text: `${clipEnd(text, maxChars)}\n[Cut here. Use the tools for the rest.]`,
  };
}
