import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Boundary, isInGitFolder } from '../policy/boundary';
import type { Aftermath, Site } from '../shell/site';
import { ifMissing } from '../util/errors';
import { readState } from '../workspace/disk';
import { locate, pathOf } from '../workspace/paths';
import { ABSENT, type Change, type Root, sameState } from '../workspace/workspace';
import { contentKey } from './evidence';
import type { Harvest, Layer, Stage } from './stage';

const MAX_CHANGED_FILES = 2000;

export interface DraftView {
  roots: Root[];
  boundary: Boundary;
  /** What commands see in place of the disk, by workspace path. */
  content(): Promise<Layer>;
  /** Files to write afresh though unchanged, so that build tools do not reuse old output for them. */
  freshened?: Layer;
}

interface Run {
  dir: string;
  layer: Layer;
  startedAt: number;
  pathOf(relative: string): string;
}

async function changeAt(
  relative: string,
  next: Change['next'],
  { dir, layer, startedAt, pathOf }: Run,
): Promise<Change> {
  const path = pathOf(relative);
  const layered = layer.get(relative);
  if (layered) return { path, base: layered, next };
  const file = join(dir, relative);
  const stats = await lstat(file).catch(ifMissing);
  const base = stats?.isDirectory() ? ABSENT : await readState(file, path);
  // Saved while the command ran: what the command started from is gone, so nothing can be merged.
  return {
    path,
    base,
    next,
    contested: base.kind !== 'absent' && (stats?.ctimeMs ?? 0) > startedAt + 1,
  };
}

async function changesOf(
  harvest: Harvest,
  run: Run,
  boundary: Boundary,
): Promise<Required<Pick<Aftermath, 'changes' | 'notes'>>> {
  if (harvest.size > MAX_CHANGED_FILES) {
    return {
      changes: [],
      notes: [
        `It changed ${harvest.size} files, over the limit of ${MAX_CHANGED_FILES}, so none joins the draft. Add generated files to .gitignore.`,
      ],
    };
  }
  const changes: Change[] = [];
  const notes: string[] = [];
  for (const [relative, next] of harvest) {
    const path = run.pathOf(relative);
    if (isInGitFolder(path)) continue;
    const change =
      next instanceof Error
        ? next
        : await changeAt(relative, next, run).catch((error: Error) => error);
    if (change instanceof Error) {
      notes.push(`Left out of the draft: ${change.message}`);
    } else if (sameState(change.base, change.next)) {
    } else if (boundary.isHidden(path)) {
      notes.push(`Left out of the draft: ${path} is hidden from the agent.`);
    } else {
      changes.push(change);
    }
  }
  return { changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)), notes };
}

/** Commands on a draft: they see it through a stage, and what they change is proposed. */
export function draftSite(
  stage: Stage,
  { roots, boundary, content, freshened = new Map() }: DraftView,
): Site {
  const { root } = locate(roots, '');
  return {
    isolation: stage.isolation,
    caveat: stage.caveat,
    async enter(request) {
      const startedAt = Date.now();
      const seen = await content();
      const located = [...freshened, ...seen].map(([path, state]) => ({
        ...locate(roots, path),
        state,
      }));
      const layer: Layer = new Map(
        located
          .filter((file) => file.root === root)
          .map(({ relative, state }) => [relative, state]),
      );
      const { launch, collect, unverified } = await stage.enter(layer, request);
      const run = {
        dir: root.dir ?? '',
        layer,
        startedAt,
        pathOf: (relative: string) => pathOf(roots, { root, relative }),
      };
      return {
        // Python trusts its cache for a file of the same size from the same second.
        launch: { ...launch, env: { ...launch.env, PYTHONDONTWRITEBYTECODE: '1' } },
        async finish() {
          const { changes, notes } = await changesOf(await collect(), run, boundary);
          const after = new Map([
            ...seen,
            ...changes.map(({ path, next }) => [path, next] as const),
          ]);
          const doubts = [
            unverified,
            located.some((file) => file.root !== root) &&
              `It saw the draft in ${root.name} only, not in the other roots.`,
            changes.some(({ base }) => base.kind !== 'absent') &&
              'It changed files as it ran, so it did not check the result.',
          ];
          return {
            changes,
            notes: unverified ? [...notes, unverified] : notes,
            content: contentKey(after),
            unverified: doubts.find(Boolean) || undefined,
          };
        },
      };
    },
  };
}
