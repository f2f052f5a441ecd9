import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Recording } from '../checks/source-files';
import type { Place } from '../exec/place';
import type { Finished } from '../exec/run';
import type { Boundary } from '../policy/boundary';
import { ifMissing, messageOf } from '../util/errors';
import { sum } from '../util/lists';
import { oneLine, plural } from '../util/text';
import { trace, traced } from '../util/trace';
import { isBehindLink, readState } from '../workspace/disk';
import { ABSENT, type Change, type FileState, sameState } from '../workspace/workspace';
import type { Session } from './session';

const MAX_CHANGED_FILES = 2000;
// File times come from a coarser clock.
const CLOCK_LAG_MS = 4;

interface Found {
  changes: Change[];
  /** Changed, but too large, hidden, or without a copy of what they held. */
  uncovered: string[];
}

async function stateNow(file: string, path: string): Promise<FileState | undefined> {
  const isGone = isBehindLink(file) || (await lstat(file).catch(ifMissing))?.isDirectory();
  return isGone ? ABSENT : readState(file, path).catch(traced(`Reading ${path}`));
}

async function changesIn(
  { originals }: Session,
  recording: Recording,
  boundary: Boundary,
  startedAt: number,
): Promise<Found> {
  const { dir, prefix, changed } = recording;
  const shown = [...changed].filter(([name]) => !boundary.isHidden(prefix + name));
  const earlier = await originals.of(
    recording,
    new Map(shown.flatMap(([name, file]) => (file ? [[name, file]] : []))),
  );
  const restorable = new Set([...earlier.keys()].map((name) => changed.get(name)?.ino));
  // An older file was ignored or hidden until now, and removing it would lose it.
  const mayRemove = async (file: string): Promise<boolean> => {
    const stats = await lstat(file).catch(ifMissing);
    return (
      !stats ||
      restorable.has(stats.ino) ||
      (stats.birthtimeMs || stats.mtimeMs) > startedAt - CLOCK_LAG_MS
    );
  };
  const found: Found = { changes: [], uncovered: [] };
  for (const [name, was] of changed) {
    const [path, file] = [prefix + name, join(dir, name)];
    const base = was ? earlier.get(name) : (await mayRemove(file)) && ABSENT;
    const next = !boundary.isHidden(path) && (await stateNow(file, path));
    if (!base || !next) found.uncovered.push(path);
    else if (!sameState(base, next)) found.changes.push({ path, base, next });
  }
  return found;
}

async function logChanges(
  session: Session,
  id: string,
  recordings: Recording[],
  boundary: Boundary,
  startedAt: number,
): Promise<void> {
  const { chat, host, edits, evidence } = session;
  await evidence.sources.update();
  const count = sum(recordings.map(({ changed }) => changed.size));
  if (count > MAX_CHANGED_FILES) {
    chat.tellUser(
      `That command changed ${plural(count, 'file')}, over the limit of ${MAX_CHANGED_FILES}, so it cannot be reverted.`,
    );
    return;
  }
  const found: Found[] = [];
  for (const recording of recordings)
    found.push(await changesIn(session, recording, boundary, startedAt));
  const saved = host.workspace.savedSince?.(startedAt) ?? [];
  const changes = found
    .flatMap((one) => one.changes)
    .map((change) => ({
      ...change,
      contested: saved.some((path) => `${change.path}/`.startsWith(`${path}/`)) || undefined,
    }));
  const uncovered = found.flatMap((one) => one.uncovered);
  if (changes.length + uncovered.length === 0) return;
  chat.emit({ type: 'changed', id, files: await edits.checkpoints.store(changes), uncovered });
}

/** Runs a command on the real files, and logs what it changed there so that it can be taken back. */
export async function withCheckpoint<T>(
  session: Session,
  id: string,
  boundary: Boundary,
  run: () => Promise<T>,
): Promise<T> {
  const { chat, evidence, originals } = session;
  const tell = (error: unknown): undefined => {
    trace("Recording a command's changes", error);
    chat.tellUserOnce(`What commands change here cannot be reverted. ${messageOf(error)}`);
    return undefined;
  };
  const startedAt = Date.now();
  const begin = async (): Promise<Recording[]> => {
    const recordings = await evidence.sources.record();
    await originals.keep(recordings, boundary.isHidden);
    return recordings;
  };
  const recordings = await begin().catch(tell);
  try {
    return await run();
  } finally {
    if (recordings) await logChanges(session, id, recordings, boundary, startedAt).catch(tell);
  }
}

/** Without a sandbox, an absolute path leads from a draft's copy to the real files. */
export async function namingRealChanges(
  { chat, evidence, host }: Session,
  { isolation }: Place,
  run: () => Promise<Finished>,
): Promise<Finished> {
  if (isolation !== 'copy') return run();
  const startedAt = Date.now();
  const recordings = await evidence.sources.record().catch(traced('Watching the real files', []));
  const finished = await run();
  await evidence.sources.update().catch(traced('Watching the real files'));
  const saved = host.workspace.savedSince?.(startedAt) ?? [];
  const paths = recordings
    .flatMap(({ prefix, changed }) => [...changed.keys()].map((name) => prefix + name))
    .filter((path) => !saved.includes(path));
  if (paths.length === 0) return finished;
  const text = `Real files changed while the command ran, outside the draft: ${oneLine(paths.join(', '), 500)}. Without a sandbox, an absolute path reaches them.`;
  chat.tellUser(text);
  return { ...finished, doubts: [...finished.doubts, text] };
}
