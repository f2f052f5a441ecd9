import { readdirSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { BodyOf } from '../chat/events';
import type { Recording } from '../checks/source-files';
import type { Content, Place } from '../exec/place';
import type { Finished } from '../exec/run';
import { type RunRequest, runCommand } from '../exec/run';
import type { Boundary } from '../policy/boundary';
import type { Permit } from '../policy/gate';
import { ifMissing, messageOf } from '../util/errors';
import { sum, uniqueBy } from '../util/lists';
import { oneLine, plural } from '../util/text';
import { trace, traced } from '../util/trace';
import { isBehindLink, readState } from '../workspace/disk';
import { statAt } from '../workspace/list-tree';
import { ancestorsOf } from '../workspace/paths';
import { ABSENT, type Change, type FileState, sameState } from '../workspace/workspace';
import type { Session } from './session';
import { recordUntracked, updateUntracked } from './untracked-files';

const MAX_CHANGED_FILES = 2000;
// File times come from a coarser clock.
const CLOCK_LAG_MS = 4;

interface Found {
  changes: Change[];
  /** Changed, but too large, or without a copy of what they held. */
  uncovered: string[];
}

async function stateNow(file: string, path: string): Promise<FileState | undefined> {
  const isGone = isBehindLink(file) || (await lstat(file).catch(ifMissing))?.isDirectory();
  return isGone ? ABSENT : readState(file, path).catch(traced(`Reading ${path}`));
}

function isNew(file: string, startedAt: number): boolean {
  const stats = statAt(file);
  return !stats || (stats.birthtimeMs || stats.mtimeMs) > startedAt - CLOCK_LAG_MS;
}

/** The folder that a new file lies in or below, if that was there before the command, and was empty. */
function emptyFolderAbove(
  { dir, prefix }: Recording,
  name: string,
  startedAt: number,
): string | undefined {
  const folder = ancestorsOf(name).findLast((above) => !isNew(join(dir, above), startedAt));
  if (!folder) return undefined;
  const inside = readdirSync(join(dir, folder));
  return inside.every((own) => isNew(join(dir, folder, own), startedAt))
    ? prefix + folder
    : undefined;
}

async function changesIn(
  { originals }: Session,
  recording: Recording,
  startedAt: number,
): Promise<Found> {
  const { dir, prefix, changed } = recording;
  const earlier = await originals.of(
    recording,
    new Map([...changed].flatMap(([name, file]) => (file ? [[name, file]] : []))),
  );
  const restorable = new Set([...earlier.keys()].map((name) => changed.get(name)?.ino));
  // An older file was ignored or hidden until now, and removing it would lose it.
  const mayRemove = (file: string): boolean =>
    restorable.has(statAt(file)?.ino) || isNew(file, startedAt);

  const found: Found = { changes: [], uncovered: [] };
  for (const [name, was] of changed) {
    const [path, file] = [prefix + name, join(dir, name)];
    const base = was ? earlier.get(name) : mayRemove(file) && ABSENT;
    const next = await stateNow(file, path);
    if (!base || !next) found.uncovered.push(path);
    else if (!sameState(base, next)) {
      const emptyFolder = was ? undefined : emptyFolderAbove(recording, name, startedAt);
      found.changes.push({ path, base, next, emptyFolder });
    }
  }
  return found;
}

type Changed = Omit<BodyOf<'changed'>, 'type' | 'id'>;

async function changesSince(
  session: Session,
  recordings: Recording[],
  startedAt: number,
): Promise<Changed> {
  const count = sum(recordings.map(({ changed }) => changed.size));
  if (count > MAX_CHANGED_FILES) {
    const beyondRewind = `A command changed ${plural(count, 'file')}, over the limit of ${MAX_CHANGED_FILES}, so it cannot be rewound.`;
    return { files: [], uncovered: [], beyondRewind };
  }
  const found: Found[] = [];
  for (const recording of recordings) found.push(await changesIn(session, recording, startedAt));
  const saved = session.host.workspace.savedSince?.(startedAt) ?? [];
  // A hidden file that git tracks is in two recordings.
  const changes = uniqueBy(
    found.flatMap((one) => one.changes),
    ({ path }) => path,
  ).map((change) => ({
    ...change,
    contested: saved.some((path) => `${change.path}/`.startsWith(`${path}/`)) || undefined,
  }));
  const uncovered = new Set(found.flatMap((one) => one.uncovered));
  for (const { path } of changes) uncovered.delete(path);
  return { files: await session.edits.checkpoints.store(changes), uncovered: [...uncovered] };
}

/** Runs a command on the real files, and logs what it changed there so that it can be taken back. */
export async function withCheckpoint<T>(
  session: Session,
  id: string,
  boundary: Boundary,
  run: () => Promise<T>,
  whatGoesOn: (result: T) => string | undefined = () => undefined,
): Promise<T> {
  const { chat, evidence, originals, host, places } = session;
  const startedAt = Date.now();
  const begin = async (): Promise<() => Promise<Changed>> => {
    const sources = await evidence.sources.record();
    const untracked = await recordUntracked(
      host.workspace.roots,
      await places.secrets.find(boundary),
    );
    await originals.keep([...untracked, ...sources]);
    return async () => {
      await evidence.sources.update();
      updateUntracked(untracked, await places.secrets.find(boundary), startedAt - CLOCK_LAG_MS);
      return changesSince(session, [...sources, ...untracked], startedAt);
    };
  };
  const notCovered = (error: unknown): Changed => {
    trace("Recording a command's changes", error);
    const beyondRewind = `What commands change here cannot be rewound. ${messageOf(error)}`;
    return { files: [], uncovered: [], beyondRewind };
  };
  const finish = await begin().catch((error) => async () => notCovered(error));
  let goesOn: string | undefined;
  try {
    const result = await run();
    goesOn = whatGoesOn(result);
    return result;
  } finally {
    const { files, uncovered, beyondRewind = goesOn } = await finish().catch(notCovered);
    if (files.length + uncovered.length > 0 || beyondRewind)
      chat.emit({ type: 'changed', id, files, uncovered, beyondRewind });
  }
}

/** Without a sandbox, an absolute path leads from a draft's copy to the real files. */
async function namingRealChanges(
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

/** Runs a command that the gate has admitted. Unless that ruled that it only looks, the real files are watched. */
export function runCovered(
  session: Session,
  id: string,
  { place, content, boundary }: { place: Place; content: Content; boundary: Boundary },
  request: RunRequest & Pick<Permit, 'onlyLooks'>,
): Promise<Finished> {
  const run = (more: Partial<RunRequest> = {}): Promise<Finished> =>
    runCommand(place, content, { ...request, ...more }, session.jobs);
  if (request.onlyLooks) return run();
  if (place.holdsDraft) return namingRealChanges(session, place, run);
  const findSecrets = (): Promise<unknown> =>
    session.places.secrets.find(boundary).catch(traced('Looking for secrets'));
  return withCheckpoint(session, id, boundary, () => run({ findSecrets }));
}
