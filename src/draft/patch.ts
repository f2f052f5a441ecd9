import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { structuredPatch } from 'diff';
import { relativeInside } from '../workspace/paths';
import { ABSENT, type Change, type FileState, modeOf } from '../workspace/workspace';

const BASE_85 =
  '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const BYTES_PER_LINE = 52;
const MAX_TEXT_EDITS = 4000;

function bytesOf(state: FileState): Buffer {
  if (state.kind === 'absent') return Buffer.alloc(0);
  return state.kind === 'file' ? state.bytes : Buffer.from(state.target);
}

function gitMode(state: FileState, fallback = 0o644): string {
  if (state.kind === 'link') return '120000';
  return (modeOf(state) ?? fallback) & 0o100 ? '100755' : '100644';
}

function blobId(state: FileState): string {
  if (state.kind === 'absent') return '0'.repeat(40);
  const bytes = bytesOf(state);
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

function quoted(path: string): string {
  if (/^[\w./+@-]+$/.test(path)) return path;
  const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const bytes = Buffer.from(path).toString('latin1');
  return `"${bytes.replace(/[^ -~]|["\\]/g, octal)}"`;
}

function binaryBody(bytes: Buffer): string[] {
  const packed = process.getBuiltinModule('node:zlib').deflateSync(bytes);
  const lines = ['GIT binary patch', `literal ${bytes.length}`];
  for (let start = 0; start < packed.length; start += BYTES_PER_LINE) {
    const part = packed.subarray(start, start + BYTES_PER_LINE);
    const padded = Buffer.concat([part], Math.ceil(part.length / 4) * 4);
    // The line's length is a letter: A is 1, and z is 52.
    let line = BASE_85.charAt(9 + part.length);
    for (let at = 0; at < padded.length; at += 4) {
      for (const power of [4, 3, 2, 1, 0]) {
        line += BASE_85.charAt(Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85);
      }
    }
    lines.push(line);
  }
  return [...lines, ''];
}

/** Bytes stand as Latin-1 characters, so that any encoding passes through unchanged. */
function body({ base, next }: Change, oldName: string, newName: string): string[] {
  const [before, after] = [bytesOf(base), bytesOf(next)];
  if (before.equals(after)) return [];
  const isText = !before.includes(0) && !after.includes(0);
  const options = { context: 3, maxEditLength: MAX_TEXT_EDITS };
  const patch =
    isText &&
    structuredPatch('', '', before.toString('latin1'), after.toString('latin1'), '', '', options);
  if (!patch) return binaryBody(after);
  const range = (start: number, count: number): string =>
    `${count === 0 ? start - 1 : start},${count}`;
  return [
    `--- ${base.kind === 'absent' ? '/dev/null' : oldName}`,
    `+++ ${next.kind === 'absent' ? '/dev/null' : newName}`,
    ...patch.hunks.flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ]),
  ];
}

function linesOf(change: Change): string[] {
  const { path, base, next } = change;
  if (base.kind !== next.kind && base.kind !== 'absent' && next.kind !== 'absent') {
    return [...linesOf({ path, base, next: ABSENT }), ...linesOf({ path, base: ABSENT, next })];
  }
  const [oldName, newName] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const [oldMode, newMode] = [gitMode(base), gitMode(next, modeOf(base))];
  const header = [`diff --git ${oldName} ${newName}`];
  let index = `index ${blobId(base)}..${blobId(next)}`;
  if (base.kind === 'absent') header.push(`new file mode ${newMode}`);
  else if (next.kind === 'absent') header.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) header.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  else index += ` ${oldMode}`;
  const content = body(change, oldName, newName);
  return header.length + content.length === 1 ? [] : [...header, index, ...content];
}

/** Git reads a patch's paths from the top of the repository, and skips the rest in silence. */
function prefixInRepository(root: string): string {
  for (let dir = root; dirname(dir) !== dir; dir = dirname(dir)) {
    if (existsSync(join(dir, '.git'))) return dir === root ? '' : `${relativeInside(dir, root)}/`;
  }
  return '';
}

/** Makes a patch for `git apply`, with binaries, links, modes and deletions. */
export function gitPatch(changes: Change[], root: string): Buffer {
  const prefix = prefixInRepository(root);
  const lines = changes.flatMap((change) => linesOf({ ...change, path: prefix + change.path }));
  return Buffer.from(lines.map((line) => `${line}\n`).join(''), 'latin1');
}
