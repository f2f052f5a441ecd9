import type { BodyOf } from '../chat/events';
import { messageOf } from '../util/errors';
import { uniqueBy } from '../util/lists';
import { plural } from '../util/text';
import { trace } from '../util/trace';
import { checkpointsIn } from '../workspace/blobs';
import { diskPath } from '../workspace/paths';
import { changesSince, type ObservedChanges, wasWrittenSince } from '../workspace/snapshot/changes';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import type { Snapshots } from '../workspace/snapshot/snapshots';
import type { Host } from './host';
import { hiddenPaths, localFiles } from './local-files';

const MAX_CHANGED_FILES = 2000;

/** What a command changed in the real files, in the form that the log keeps. */
export type CommandChanges = Omit<BodyOf<'changed'>, 'type' | 'id'>;

interface Watch {
  host: Pick<Host, 'workspace' | 'home'>;
  snapshots: Snapshots;
  findHidden(): Promise<string[]>;
}

function beyondRewind(why: string): CommandChanges {
  return { files: [], uncovered: [], beyondRewind: why };
}

function notCovered(error: unknown): CommandChanges {
  trace("Recording a command's changes", error);
  return beyondRewind(`What commands change here cannot be rewound. ${messageOf(error)}`);
}

async function storeChanges(
  { workspace, home }: Watch['host'],
  touched: [Snapshot, string[]][],
  startedAt: number,
): Promise<CommandChanges> {
  const count = new Set(touched.flatMap(([, paths]) => paths)).size;
  if (count > MAX_CHANGED_FILES) {
    return beyondRewind(
      `A command changed ${plural(count, 'file')}, over the limit of ${MAX_CHANGED_FILES}, so it cannot be rewound.`,
    );
  }
  const found: ObservedChanges[] = [];
  for (const [before, paths] of touched) found.push(await changesSince(before, paths, startedAt));
  const saved = workspace.savedSince?.(startedAt) ?? [];
  // A hidden file that git tracks is in both snapshots.
  const changes = uniqueBy(
    found.flatMap((one) => one.changes),
    ({ path }) => path,
  ).map((change) => ({
    ...change,
    contested: saved.some((path) => `${change.path}/`.startsWith(`${path}/`)) || undefined,
  }));
  const uncovered = new Set(found.flatMap((one) => one.uncovered));
  for (const { path } of changes) uncovered.delete(path);
  return { files: await checkpointsIn(home).store(changes), uncovered: [...uncovered] };
}

async function begin({
  host,
  snapshots,
  findHidden,
}: Watch): Promise<() => Promise<CommandChanges>> {
  const { roots } = host.workspace;
  const startedAt = Date.now();
  const [sources, localPaths] = await Promise.all([
    snapshots.take(),
    findHidden().then((hidden) => localFiles(roots, hidden)),
  ]);
  const local = snapshots.of(localPaths);
  await local.keep();
  await sources.keep();
  return async () => {
    const [later, hidden] = await Promise.all([snapshots.take(), findHidden()]);
    // Of the new files that are not sources, only hidden ones count.
    const made = hiddenPaths(roots, hidden).filter((path) =>
      wasWrittenSince(diskPath(roots, path) ?? '', startedAt),
    );
    const localLater = snapshots.of([...local.files.keys(), ...made]);
    return storeChanges(
      host,
      [
        [sources, sources.touchedIn(later)],
        [local, local.touchedIn(localLater)],
      ],
      startedAt,
    );
  };
}

/**
 * Call this before a command runs on the real files. Call the returned function afterwards, to
 * store what the command changed.
 */
export function watchRealFiles(watch: Watch): Promise<() => Promise<CommandChanges>> {
  return begin(watch).then(
    (finish) => () => finish().catch(notCovered),
    (error) => async () => notCovered(error),
  );
}
