import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../changes/text-of';
import type { Content } from '../exec/place';
import { Problem } from '../util/errors';
import { someOf } from '../util/text';
import { traced } from '../util/trace';
import { isCache, isCode, isToolCache } from '../workspace/file-kinds';
import { diskPath, locate, pathOf } from '../workspace/paths';
import { readOptionalText } from '../workspace/read-text';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import type { Snapshots } from '../workspace/snapshot/snapshots';
import { ABSENT, type Change, rootDir, type Workspace } from '../workspace/workspace';
import { alterationsOf, type Edit, type EditHistory } from './alterations';
import type { Check, DefinitionPart } from './check';
import { Definition } from './definition';
import { type SourceLocator, sourceFinder } from './failures';
import { oldOutputOf } from './old-output';
import type { ReadText } from './runners/runner';

/** The workspace as checks know it. */
export interface CheckedProject {
  workspace: Workspace;
  snapshots: Snapshots;
  /** Checks have written these files among the sources, as reports and the like. */
  byproducts: Set<string>;
}

interface CandidateParts {
  snapshot: Snapshot;
  content: Content;
  /** Whether its checks run apart from the real files. */
  drafted: boolean;
  /** Laid over the snapshot, this content takes the change out. */
  base?(): Promise<Content>;
  history: EditHistory;
}

/** A report or a cache that a check writes says nothing about the code. */
function mayBeByproduct(path: string): boolean {
  return isCache(path) || !isCode(path);
}

/** Describes as edits how the files differ between two contents over the disk. */
export function editsBetween(workspace: Workspace, before: Content, after: Content): Edit[] {
  return [...new Set([...before.keys(), ...after.keys()])].map((path) => ({
    path,
    before: () => textIn(workspace, before, path),
    after: () => textIn(workspace, after, path),
  }));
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

  constructor(
    private readonly project: CheckedProject,
    private readonly parts: CandidateParts,
  ) {
    this.snapshot = parts.snapshot;
    this.content = parts.content;
  }

  /**
   * Makes a candidate of a change that is already on disk. Its checks run apart, where they cannot
   * change the files.
   */
  static ofChangedFiles(project: CheckedProject, snapshot: Snapshot, before: Content): Candidate {
    const content: Content = new Map();
    const history = async (): ReturnType<EditHistory> => ({
      edits: editsBetween(project.workspace, before, content),
      unconfirmed: [],
    });
    const base = async (): Promise<Content> => before;
    return new Candidate(project, { snapshot, content, drafted: true, base, history });
  }

  get drafted(): boolean {
    return this.parts.drafted;
  }

  get hash(): string {
    return this.snapshot.hash(this.content);
  }

  /** Lists the files below the first root. */
  get paths(): string[] {
    const all = new Set([...this.snapshot.files.keys(), ...this.content.keys()]);
    return this.belowFirstRoot(
      [...all].filter((path) => this.content.get(path)?.kind !== 'absent'),
    );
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
    const { project, parts, snapshot } = this;
    return new Candidate(project, { ...parts, snapshot, content, drafted: true });
  }

  /** Gives the same snapshot without the change. It is not always known. */
  async base(): Promise<Candidate | undefined> {
    return this.parts.base && this.with(await this.parts.base());
  }

  /** Whether no file has been written since the snapshot. */
  async isCurrent(): Promise<boolean> {
    return this.snapshot.touchedIn(await this.project.snapshots.take()).length === 0;
  }

  readonly read: ReadText = (relative) =>
    textIn(this.project.workspace, this.content, this.pathOf(relative));

  /**
   * Call this after a run. It names the real files that have changed meanwhile, and those that were
   * written and are as they were.
   */
  async followDisk(): Promise<{ changed: string[]; rewritten: string[] }> {
    const [before, later] = [this.snapshot, await this.project.snapshots.take()];
    const differing = new Set(before.diff(later));
    const touched = before
      .touchedIn(later)
      .filter((path) => !this.drafted || !this.content.has(path));
    const rewritten = touched.filter((path) => !differing.has(path));
    const changed = touched.filter((path) => differing.has(path));
    const isSame = differing.size === 0 && before.installed === later.installed;
    if (!this.drafted || isSame) this.snapshot = later;
    if (this.drafted) return { changed, rewritten };
    // The user may have added a new source file, which the run may have missed.
    const reports = changed.filter((path) => !before.has(path) && mayBeByproduct(path));
    return {
      changed: this.lessByproducts(changed, reports),
      rewritten: this.lessByproducts(rewritten, []),
    };
  }

  /** Returns the doubts raised by the files that a run on a draft changed. */
  doubtsAboutChanges(changes: Change[]): string[] {
    const added = changes.filter(({ base }) => base.kind === 'absent').map(({ path }) => path);
    const all = changes.map(({ path }) => path).filter((path) => !isToolCache(path));
    const paths = this.lessByproducts(all, added);
    return paths.length > 0 ? [`${someOf(paths)} changed while it ran.`] : [];
  }

  definitionOf(check: Pick<Check, 'command' | 'folder'>): Promise<Definition> {
    return Definition.of({ ...check, dir: rootDir(this.project.workspace) }, this.read);
  }

  /** Names the parts of a check's definition that the work under judgement has altered. */
  async alterationsOf(check: Pick<Check, 'command' | 'folder'>): Promise<DefinitionPart[]> {
    const { edits, unconfirmed } = await this.parts.history(this.snapshot);
    const inRoot = edits.flatMap((edit) =>
      this.belowFirstRoot([edit.path]).map((path) => ({ ...edit, path })),
    );
    const dir = rootDir(this.project.workspace);
    return alterationsOf({ ...check, dir }, this.read, { edits: inRoot, unconfirmed });
  }

  /** Whether a file or a folder is at this path below the first root. */
  has(relative: string): boolean {
    const state = this.content.get(this.pathOf(relative));
    if (state) return state.kind !== 'absent';
    const inside = `${this.pathOf(relative)}/`;
    return (
      existsSync(join(rootDir(this.project.workspace), relative)) ||
      [...this.content.keys()].some((path) => path.startsWith(inside))
    );
  }

  assertFolder(folder: string): void {
    if (!this.has(folder)) throw new Problem(`Its folder, ${folder}, does not exist.`);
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
  private lessByproducts(changed: string[], added: string[]): string[] {
    const { byproducts } = this.project;
    const isNew = new Set(added);
    for (const path of added.filter(mayBeByproduct)) byproducts.add(path);
    return changed.filter((path) => !isNew.has(path) && !byproducts.has(path));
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
