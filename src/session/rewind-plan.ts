import { currentState } from '../changes/changeset';
import type { FileDiff } from '../changes/diff-view';
import { rebase } from '../changes/rebase';
import { Review } from '../changes/review';
import type { Chat } from '../chat/chat';
import type { EventOf } from '../chat/events';
import type { Host } from '../host/host';
import { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import { oneLine } from '../util/text';
import { checkpointsIn } from '../workspace/blobs';
import { type Change, sameState } from '../workspace/workspace';

type RewindHost = Pick<Host, 'workspace' | 'home' | 'settings'>;

/**
 * A model may reuse a call's id after a rewind, so a `settled` event belongs to a checkpoint only
 * if it comes next.
 */
function outcomeOf(chat: Chat, { id, seq }: EventOf<'checkpoint'>): EventOf<'settled'>['outcome'] {
  const next = chat.events.find(
    (event) => event.seq > seq && (event.type === 'settled' || event.type === 'checkpoint'),
  );
  return next?.type === 'settled' && next.id === id ? next.outcome : 'torn';
}

/** The event that records what an edit or a command changed. */
type Checkpoint = EventOf<'checkpoint' | 'changed'>;

export function checkpointsOf(chat: Chat): Checkpoint[] {
  return chat.events.flatMap((event): Checkpoint[] => {
    if (event.type === 'checkpoint') return outcomeOf(chat, event) === 'unwritten' ? [] : [event];
    return event.type === 'changed' ? [event] : [];
  });
}

/** A file that was also saved while a command ran is taken back only if the user names it. */
function narrowed(checkpoint: Checkpoint, paths?: string[]): Checkpoint {
  const files = checkpoint.files.filter(
    ({ path, contested }) => paths?.includes(path) ?? !contested,
  );
  return { ...checkpoint, files };
}

function checkpointsAfter(chat: Chat, seq: number): Checkpoint[] {
  return checkpointsOf(chat)
    .filter((checkpoint) => checkpoint.seq > seq)
    .map((checkpoint) => narrowed(checkpoint));
}

/** Finds the files whose checkpointed content is no longer all stored. */
async function lostPaths(host: RewindHost, checkpoints: Checkpoint[]): Promise<Set<string>> {
  const lost = new Set<string>();
  for (const file of checkpoints.flatMap(({ files }) => files))
    await checkpointsIn(host.home)
      .load([file])
      .catch(() => lost.add(file.path));
  return lost;
}

/** Says in words what a rewind to before this message cannot take back. */
export async function rewindWarnings(host: RewindHost, chat: Chat, seq: number): Promise<string[]> {
  const gone = [...(await lostPaths(host, checkpointsAfter(chat, seq)))];
  const commands = chat.events
    .filter((event) => event.type === 'changed')
    .filter((event) => event.seq > seq);
  const list = (paths: string[]): string => oneLine([...new Set(paths)].join(', '), 300);
  const saved = commands.flatMap(({ files }) =>
    files.filter(({ contested }) => contested).map(({ path }) => path),
  );
  const uncovered = commands.flatMap((event) => event.uncovered);
  const covered = commands.flatMap(({ files }) =>
    files.flatMap(({ path, contested }) => (contested ? [] : path)),
  );
  const unsaved = covered.filter((path) => host.workspace.unsaved().includes(path));
  const later = chat.events.filter((event) => event.seq > seq);
  const wasCutShort = later.some(
    (call, index) =>
      call.type === 'call' &&
      call.affects === 'run' &&
      later.slice(index).some((event) => event.type === 'decision' && event.id === call.id) &&
      !later.slice(index).some((event) => event.type === 'result' && event.id === call.id),
  );
  return [
    covered.length > 0 &&
      `${list(covered)} changed while a command ran. What another program wrote there at the time is taken back too.`,
    unsaved.length > 0 && `Save ${list(unsaved)} first, or what commands did there may stay.`,
    wasCutShort &&
      'A command was cut short, so what it changed in your files is not known, and stays.',
    saved.length > 0 &&
      `You or another chat saved ${list(saved)} while a command ran, so what changed then is left. Revert on the command's card can take it back.`,
    uncovered.length > 0 && `What commands did to ${list(uncovered)} cannot be taken back.`,
    ...new Set(commands.flatMap(({ beyondRewind }) => beyondRewind ?? [])),
    gone.length > 0 &&
      `The checkpoint of ${list(gone)} was removed to keep within the quota, or is damaged. Rewind leaves that as it is now.`,
  ].filter((text) => text !== false);
}

/** Takes the writes back, newest first, each merged into what has happened to its files since. */
async function reverse(host: RewindHost, checkpoints: Checkpoint[]): Promise<Change[]> {
  const { workspace } = host;
  const plan = new Map<string, Change>();
  for (const checkpoint of checkpoints.toReversed()) {
    for (const { path, base, next, emptyFolder } of await checkpointsIn(host.home).load(
      checkpoint.files,
    )) {
      const earlier = plan.get(path);
      const current = earlier?.next ?? (await currentState(workspace, path));
      const back = {
        path,
        base: next,
        next: base,
        contested: earlier?.contested,
        ...(emptyFolder && { emptyFolder }),
      };
      plan.set(path, {
        ...rebase(back, current, workspace.encoding(path)),
        base: earlier?.base ?? current,
      });
    }
  }
  return [...plan.values()].filter(({ base, next }) => !sameState(base, next));
}

/** Returns what rewinding the files to just before a message would change. Nothing is written. */
export async function previewRewind(host: RewindHost, chat: Chat, seq: number): Promise<Change[]> {
  const checkpoints = checkpointsAfter(chat, seq);
  const lost = await lostPaths(host, checkpoints);
  return reverse(
    host,
    checkpoints.map((one) => ({ ...one, files: one.files.filter(({ path }) => !lost.has(path)) })),
  );
}

/** Turns a rewind's changes into diffs for a person to read. A hidden file is only named. */
export async function showRewind(
  host: RewindHost,
  changes: Change[],
): Promise<{ files: FileDiff[]; contested: string[] }> {
  const { isHidden } = await Boundary.load(host.workspace, host.settings().trusted);
  const { files, contested } = await Review.open('rewind', changes, host.workspace);
  return { files: files.map((file) => file.view(isHidden(file.path) ? 0 : undefined)), contested };
}

export async function planRevert(
  host: RewindHost,
  chat: Chat,
  seq: number | undefined,
  paths?: string[],
): Promise<Change[]> {
  const checkpoint = checkpointsOf(chat).find((candidate) => candidate.seq === seq);
  const changes = await reverse(host, checkpoint ? [narrowed(checkpoint, paths)] : []);
  const contested = changes.filter((change) => change.contested).map(({ path }) => path);
  // A half-written file collides with everything, and restoring it is the point.
  if (
    !checkpoint ||
    contested.length === 0 ||
    (checkpoint.type === 'checkpoint' && outcomeOf(chat, checkpoint) === 'torn')
  ) {
    return changes;
  }
  throw new Problem(
    `Nothing was changed: later work touched the same lines of ${contested.join(', ')}. ` +
      'Rewind to an earlier message instead, which shows what would be replaced.',
  );
}
