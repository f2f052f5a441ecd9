import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../changes/text-of';
import type { Content } from '../exec/place';
import { Problem } from '../util/errors';
import { someOf } from '../util/text';
import { traced } from '../util/trace';
import { isCode, isToolCache } from '../workspace/file-kinds';
import { diskPath, locate, pathOf } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import type { Snapshots } from '../workspace/snapshot/snapshots';
import { ABSENT, type Change, rootDir, type Workspace } from '../workspace/workspace';
import type { Check } from './check';
import { Definition, type ReadText } from './definition';
import { oldOutputOf } from './old-output';
import { mayBeByproduct, sourceFinder } from './outcome';
import type { SourceLocator } from './reports/report';

/** The workspace as checks know it. */
export interface CheckedProject {
  workspace: Workspace;
  snapshots: Snapshots;
  /** Checks have written these files among the sources, as reports and the like. */
  byproducts: Set<string>;
}

/** What the work under judgement has changed, and what those files held before. */
export interface PriorState {
  changedPaths(now: Snapshot): Promise<string[]>;
  textBefore(path: string): Promise<string | undefined>;
}

interface CandidateParts {
  snapshot: Snapshot;
  content: Content;
  /** Laid over the snapshot, this content takes the change out. The real files have none. */
  base?(): Promise<Content>;
  /** By default, the change is all that `content` holds. */
  prior?: PriorState;
}

export function textIn(
  workspace: Workspace,
  content: Content | undefined,
  path: string,
): Promise<string | undefined> {
  const state = content?.get(path);
  return state
    ? Promise.resolve(textOf(state, undefined)?.text)
    : readOptionalText(workspace, path).catch(traced(`Reading ${path}`));
}

/** The content that a check judges: a snapshot of the real files, with any draft on top. */
export class Candidate {
  /** Each doubt says why a run may not have been on exactly this content. */
  readonly doubts: string[] = [];
  /** These files lie on top of the disk. */
  readonly content: Content;
  private snapshot: Snapshot;

  private constructor(
    private readonly project: CheckedProject,
    private readonly parts: CandidateParts,
  ) {
    this.snapshot = parts.snapshot;
    this.content = parts.content;
  }

  static ofDraft(
    project: CheckedProject,
    snapshot: Snapshot,
    content: Content,
    base: () => Promise<Content>,
  ): Candidate {
    return new Candidate(project, { snapshot, content: new Map(content), base });
  }

  /**
   * Makes a candidate of a change that is already on disk. Its checks run apart, where they cannot
   * change the files.
   */
  static ofChangedFiles(project: CheckedProject, snapshot: Snapshot, before: Content): Candidate {
    const prior = {
      changedPaths: async () => [...before.keys()],
      textBefore: (path: string) => textIn(project.workspace, before, path),
    };
    return new Candidate(project, {
      snapshot,
      content: new Map(),
      base: async () => before,
      prior,
    });
  }

  /**
   * Makes a candidate whose checks run on the real files, and so do not see the `unsaved` edits.
   */
  static ofRealFiles(
    project: CheckedProject,
    snapshot: Snapshot,
    unsaved: Content,
    prior: PriorState,
  ): Candidate {
    const candidate = new Candidate(project, { snapshot, content: unsaved, prior });
    if (unsaved.size > 0)
      candidate.doubts.push(
        `It did not see the unsaved changes in ${someOf([...unsaved.keys()])}.`,
      );
    return candidate;
  }

  /** Whether its checks run apart from the real files. */
  get drafted(): boolean {
    return this.parts.base !== undefined;
  }

  get hash(): string {
    return this.snapshot.hash(this.content);
  }

  /** Summarizes the candidate, to be recorded beside the files that a run leaves behind. */
  get outline(): { content: string; added: string[]; deleted: string[] } {
    const paths = [...this.content.keys()];
    const isGone = (path: string): boolean => this.content.get(path)?.kind === 'absent';
    return {
      content: this.hash,
      added: paths.filter((path) => !isGone(path) && !this.snapshot.has(path)),
      deleted: paths.filter(isGone),
    };
  }

  /**
   * Returns the content to check, without the ignored files that were built from sources which it
   * deletes.
   */
  async withoutOldOutput(): Promise<Content> {
    const content = new Map(this.content);
    const dir = rootDir(this.project.workspace);
    for (const deleted of this.belowFirstRoot(this.outline.deleted).filter(isCode)) {
      const paths = (await oldOutputOf(dir, deleted)).map((relative) => this.pathOf(relative));
      for (const path of paths) {
        if (!this.snapshot.has(path) && !content.has(path)) content.set(path, ABSENT);
      }
    }
    return content;
  }

  /** Gives the same snapshot with other content on top, to be checked apart from the real files. */
  with(content: Content): Candidate {
    const base = this.parts.base ?? (async () => new Map());
    return new Candidate(this.project, { ...this.parts, snapshot: this.snapshot, content, base });
  }

  /** Gives the same snapshot without the change. For the real files, there is none. */
  async base(): Promise<Candidate | undefined> {
    return this.parts.base && this.with(await this.parts.base());
  }

  /** Whether the disk still matches the snapshot. */
  async isCurrent(): Promise<boolean> {
    return this.snapshot.diff(await this.project.snapshots.take()).length === 0;
  }

  readonly read: ReadText = (relative) =>
    textIn(this.project.workspace, this.content, this.pathOf(relative));

  /**
   * Call this after a run on the real files, which the run or the user may have changed meanwhile.
   */
  async followDisk(isIntended: (path: string) => boolean = () => false): Promise<void> {
    const before = this.snapshot;
    this.snapshot = await this.project.snapshots.take();
    // The user may have added a new source file, which the run may have missed.
    const changed = before.diff(this.snapshot).filter((path) => !isIntended(path));
    const isNew = (path: string): boolean => !before.has(path) && mayBeByproduct(path);
    this.doubts.push(...this.doubtsAbout(changed, changed.filter(isNew)));
  }

  /** Returns the doubts raised by the files that a run on a draft changed. */
  doubtsAboutChanges(changes: Change[]): string[] {
    const added = changes.filter(({ base }) => base.kind === 'absent').map(({ path }) => path);
    const paths = changes.map(({ path }) => path).filter((path) => !isToolCache(path));
    return this.doubtsAbout(paths, added);
  }

  /**
   * Returns a check's definition in this content, and a doubt if the change under judgement alters
   * it.
   */
  async definitionOf(
    check: Pick<Check, 'command' | 'folder'>,
  ): Promise<{ definition: Definition; doubts: string[] }> {
    const [{ workspace }, { prior }] = [this.project, this.parts];
    const now: ReadText = (path) => textIn(workspace, this.content, path);
    const changed = (await prior?.changedPaths(this.snapshot)) ?? [...this.content.keys()];
    const before: ReadText = (path) =>
      prior && changed.includes(path) ? prior.textBefore(path) : textIn(workspace, undefined, path);

    const inRoot = this.belowFirstRoot(changed);
    const dir = rootDir(this.project.workspace);
    const read = (text: ReadText): Promise<Definition> =>
      Definition.of({ ...check, dir }, (relative) => text(this.pathOf(relative)), inRoot);
    const definition = await read(now);
    const altered = inRoot.length > 0 ? definition.differences(await read(before)) : [];
    const doubt = `The change alters the check itself, in ${someOf(altered)}.`;
    return { definition, doubts: altered.length > 0 ? [doubt] : [] };
  }

  assertFolder(folder: string): void {
    if (existsSync(join(rootDir(this.project.workspace), folder))) return;
    throw new Problem(`Its folder, ${folder}, does not exist.`);
  }

  originOf(dir: string, folder: string): SourceLocator {
    let find: SourceLocator['find'] | undefined;
    return {
      dir,
      textOf: (path) => this.textOnHand(path),
      find: (name) => {
        const paths = (): string[] =>
          this.belowFirstRoot([...this.snapshot.files.keys(), ...this.content.keys()]);
        find ??= sourceFinder(new Set(paths()), folder);
        const relative = find(name);
        return relative && this.pathOf(relative);
      },
    };
  }

  private textOnHand(path: string): string | undefined {
    const state = this.content.get(path);
    if (state) return textOf(state, undefined)?.text;
    const file = diskPath(this.project.workspace.roots, path);
    return file && existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  }

  /** A report that one run has added may be written again by the next. */
  private doubtsAbout(changed: string[], harmless: string[]): string[] {
    const { byproducts } = this.project;
    for (const path of harmless.filter(mayBeByproduct)) byproducts.add(path);
    const paths = changed.filter((path) => !harmless.includes(path) && !byproducts.has(path));
    return paths.length > 0 ? [`${someOf(paths)} changed while it ran.`] : [];
  }

  private pathOf(relative: string): string {
    const { roots } = this.project.workspace;
    return pathOf(roots, { root: locate(roots, '').root, relative });
  }

  belowFirstRoot(paths: string[]): string[] {
    const { roots } = this.project.workspace;
    if (roots.length === 1) return paths;
    const located = paths.map((path) => locate(roots, path));
    return located.flatMap(({ root, relative }) => (root === roots[0] ? relative : []));
  }
}
