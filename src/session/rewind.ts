import { currentState } from '../changes/changeset';
import type { FileDiff } from '../changes/diff-view';
import { rebase } from '../changes/rebase';
import { Review } from '../changes/review';
import type { EventOf } from '../chat/events';
import { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import { newId } from '../util/hash';
import { oneLine, plural } from '../util/text';
import { type Change, sameState } from '../workspace/workspace';
import type { Session } from './session';

export type RewindScope = 'files' | 'chat' | 'both';

/** A model may use a call's id again after a rewind, so only the next such event belongs to it. */
function outcomeOf(
  { chat }: Session,
  { id, seq }: EventOf<'checkpoint'>,
): EventOf<'settled'>['outcome'] {
  const next = chat.events.find(
    (event) => event.seq > seq && (event.type === 'settled' || event.type === 'checkpoint'),
  );
  return next?.type === 'settled' && next.id === id ? next.outcome : 'torn';
}

/** An edit's, or a command's. */
type Checkpoint = EventOf<'checkpoint' | 'changed'>;

function checkpointsOf(session: Session): Checkpoint[] {
  return session.chat.events.flatMap((event): Checkpoint[] => {
    if (event.type === 'checkpoint')
      return outcomeOf(session, event) === 'unwritten' ? [] : [event];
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

function checkpointsAfter(session: Session, seq: number): Checkpoint[] {
  return checkpointsOf(session)
    .filter((checkpoint) => checkpoint.seq > seq)
    .map((checkpoint) => narrowed(checkpoint));
}

/** The files of which some content is no longer stored. */
async function lostPaths({ edits }: Session, checkpoints: Checkpoint[]): Promise<Set<string>> {
  const lost = new Set<string>();
  for (const file of checkpoints.flatMap(({ files }) => files))
    await edits.checkpoints.load([file]).catch(() => lost.add(file.path));
  return lost;
}

/** What a rewind to before this message cannot take back, in words. */
export async function rewindWarnings(session: Session, seq: number): Promise<string[]> {
  const { chat, host } = session;
  const gone = [...(await lostPaths(session, checkpointsAfter(session, seq)))];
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
async function reverse(session: Session, checkpoints: Checkpoint[]): Promise<Change[]> {
  const { workspace } = session.host;
  const plan = new Map<string, Change>();
  for (const checkpoint of checkpoints.toReversed()) {
    for (const { path, base, next, emptyFolder } of await session.edits.checkpoints.load(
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

/** What rewinding the files to just before a message would change. Nothing is written. */
export async function previewRewind(session: Session, seq: number): Promise<Change[]> {
  const checkpoints = checkpointsAfter(session, seq);
  const lost = await lostPaths(session, checkpoints);
  return reverse(
    session,
    checkpoints.map((one) => ({ ...one, files: one.files.filter(({ path }) => !lost.has(path)) })),
  );
}

/** Those changes, for a person to read. A hidden file is only named. */
export async function showRewind(
  { host }: Session,
  changes: Change[],
): Promise<{ files: FileDiff[]; contested: string[] }> {
  const { isHidden } = await Boundary.load(host.workspace, host.settings().trusted);
  const { files, contested } = await Review.open('rewind', changes, host.workspace);
  return { files: files.map((file) => file.view(isHidden(file.path) ? 0 : undefined)), contested };
}

/** Returns the id of the checkpoint that can undo this. */
async function restore(
  { edits }: Session,
  changes: Change[],
  takesBack: number[],
): Promise<string | undefined> {
  if (changes.length === 0) return undefined;
  const id = newId();
  await edits.write(id, changes, { outcome: 'accepted', takesBack });
  return id;
}

async function planRevert(
  session: Session,
  seq: number | undefined,
  paths?: string[],
): Promise<Change[]> {
  const checkpoint = checkpointsOf(session).find((candidate) => candidate.seq === seq);
  const changes = await reverse(session, checkpoint ? [narrowed(checkpoint, paths)] : []);
  const contested = changes.filter((change) => change.contested).map(({ path }) => path);
  // A half-written file collides with everything, and restoring it is the point.
  if (
    !checkpoint ||
    contested.length === 0 ||
    (checkpoint.type === 'checkpoint' && outcomeOf(session, checkpoint) === 'torn')
  ) {
    return changes;
  }
  throw new Problem(
    `Nothing was changed: later work touched the same lines of ${contested.join(', ')}. ` +
      'Rewind to an earlier message instead, which shows what would be replaced.',
  );
}

function tellModel({ chat }: Session, what: string, changes: Change[]): void {
  if (changes.length === 0) return;
  const paths = changes.map(({ path }) => path).join(', ');
  chat.tellModel(`The user ${what}. Read these files again before editing them: ${paths}`);
}

/** Rewinds to just before a message. `previewed` is what the user was shown and agreed to. */
export function rewind(
  session: Session,
  seq: number,
  scope: RewindScope,
  previewed: Change[],
): Promise<void> {
  return session.occupy(async () => {
    const message = session.chat.events.find((event) => event.seq === seq);
    if (message?.type !== 'user') throw new Problem('That message is not in this chat.');
    const changes = scope === 'chat' ? [] : previewed;
    await session.draft.load();
    const later = checkpointsOf(session).flatMap((one) => (one.seq > seq ? one.seq : []));
    const checkpoint = await restore(session, changes, later);
    const parts = [
      scope !== 'files' && 'the chat',
      scope !== 'chat' && plural(changes.length, 'file'),
    ];
    const label = `Rewound ${parts.filter(Boolean).join(' and ')} to before “${oneLine(message.text, 40)}”`;
    session.chat.emit({
      type: 'rewind',
      label,
      to: scope === 'files' ? undefined : seq,
      checkpoint,
    });
    if (scope === 'files') {
      tellModel(session, 'rewound files to an earlier state', changes);
    } else if (session.draft.exists) {
      tellModel(session, 'rewound the chat, and kept the draft', session.changeset.all());
    }
  });
}

/** Takes back one edit or command alone, by its checkpoint, and keeps later work. */
export function revertEdit(session: Session, seq: number, paths?: string[]): Promise<void> {
  return session.occupy(async () => {
    const changes = await planRevert(session, seq, paths);
    if (changes.length === 0) {
      const { files = [] } = checkpointsOf(session).find((one) => one.seq === seq) ?? {};
      const unsaved = files.find(({ path }) => session.host.workspace.unsaved().includes(path));
      throw new Problem(
        unsaved
          ? `That edit is not in your unsaved ${unsaved.path}. Save or revert the file, then try again.`
          : 'That edit is no longer in your files.',
      );
    }
    const label = `Reverted an edit to ${oneLine(changes.map(({ path }) => path).join(', '), 80)}`;
    session.chat.emit({
      type: 'rewind',
      label,
      checkpoint: await restore(session, changes, [seq]),
    });
    tellModel(session, 'reverted one of your edits', changes);
  });
}

export function undoRewind(session: Session, seq: number): Promise<void> {
  return session.occupy(async () => {
    const event = session.chat.events.find((candidate) => candidate.seq === seq);
    if (event?.type !== 'rewind') throw new Problem('That rewind is not in this chat.');
    if (event.draft) await session.draft.takeBack(event.draft);
    // This id is our own, and unique.
    const checkpoint = checkpointsOf(session).find(({ id }) => id === event.checkpoint);
    const changes = await planRevert(session, checkpoint?.seq);
    await restore(session, changes, checkpoint ? [checkpoint.seq] : []);
    session.chat.emit({ type: 'undo', rewind: seq });
    tellModel(session, 'undid a rewind, so your edits are back', changes);
    if (!event.draft) return;
    await session.refresh();
    tellModel(session, 'took the rejected draft back', session.changeset.all());
  });
}
