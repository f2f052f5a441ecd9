import { existsSync, readFileSync } from 'node:fs';
import { textOf } from '../changes/text-of';
import type { Check } from '../checks/check';
import { Definition, type ReadText } from '../checks/definition';
import { oldOutputOf } from '../checks/old-output';
import { mayBeByproduct, sourceFinder } from '../checks/outcome';
import type { Origin } from '../checks/reports/report';
import { hashOf } from '../checks/sources';
import type { Content } from '../exec/place';
import { someOf } from '../util/text';
import { isCode, isToolCache } from '../workspace/file-kinds';
import { differing, type Listing } from '../workspace/list-tree';
import { diskPath, locate, pathOf } from '../workspace/paths';
import { ABSENT, type Change, rootDir } from '../workspace/workspace';
import type { Session } from './session';

type Named = Pick<Check, 'command' | 'folder'>;

/** The content that a check is about: the real files, or those with a draft on top. */
export class Subject {
  /** Why a run may not have been on exactly this content. */
  readonly doubts: string[] = [];

  private constructor(
    private readonly session: Session,
    private sources: Listing,
    /** What lies on top of the disk. */
    readonly content: Content,
    readonly drafted: boolean,
    /** For a change that is on disk already: its files as they were. */
    private readonly before?: Content,
  ) {}

  static async ofDraft(session: Session, content: Content, sources?: Listing): Promise<Subject> {
    const read = sources ?? (await session.evidence.readSources());
    return new Subject(session, read, new Map(content), true);
  }

  /** The real files, seen where a run cannot change them. */
  static ofChangedFiles(session: Session, sources: Listing, before: Content): Subject {
    return new Subject(session, sources, new Map(), true, before);
  }

  static async ofRealFiles(session: Session): Promise<Subject> {
    const { evidence } = session;
    const unsaved = await evidence.unsavedEdits();
    const subject = new Subject(session, await evidence.readSources(), unsaved, false);
    if (unsaved.size > 0) {
      subject.doubts.push(`It did not see the unsaved changes in ${someOf([...unsaved.keys()])}.`);
    }
    return subject;
  }

  get hash(): string {
    return hashOf(this.sources, this.content);
  }

  /** What is noted of it, beside the files that a run leaves behind. */
  get outline(): { content: string; added: string[]; deleted: string[] } {
    const paths = [...this.content.keys()];
    const isGone = (path: string): boolean => this.content.get(path)?.kind === 'absent';
    return {
      content: this.hash,
      added: paths.filter((path) => !isGone(path) && !this.sources.has(path)),
      deleted: paths.filter(isGone),
    };
  }

  /** The content to check: less the ignored files that were built from sources which it deletes. */
  async withoutOldOutput(): Promise<Content> {
    const content = new Map(this.content);
    const dir = rootDir(this.session.host.workspace);
    for (const deleted of this.belowFirstRoot(this.outline.deleted).filter(isCode)) {
      const paths = (await oldOutputOf(dir, deleted)).map((relative) => this.pathOf(relative));
      for (const path of paths) {
        if (!this.sources.has(path) && !content.has(path)) content.set(path, ABSENT);
      }
    }
    return content;
  }

  /** The same files, with other content on top. */
  with(content: Content): Subject {
    return new Subject(this.session, this.sources, content, true);
  }

  /** The same files, without the change. */
  async base(): Promise<Subject> {
    return this.with(this.before ?? (await this.session.draft.base()));
  }

  /** Whether the disk is still as it was. */
  async isCurrent(): Promise<boolean> {
    const sources = await this.session.evidence.peekSources();
    return sources === this.sources || differing(this.sources, sources).length === 0;
  }

  readonly read: ReadText = (relative) => this.textIn(this.content, this.pathOf(relative));

  /** Call it after a run on the real files, which the run or the user may have changed meanwhile. */
  async followDisk(isIntended: (path: string) => boolean = () => false): Promise<void> {
    const [before, after] = [this.sources, await this.session.evidence.readSources()];
    this.sources = after;
    // The user may have added a new source file, which the run may have missed.
    const changed = differing(before, after).filter((path) => !isIntended(path));
    const isNew = (path: string): boolean => !before.has(path) && mayBeByproduct(path);
    this.doubts.push(...this.doubtsAbout(changed, changed.filter(isNew)));
  }

  /** For what a run on a draft changed. */
  doubtsAboutChanges(changes: Change[]): string[] {
    const added = changes.filter(({ base }) => base.kind === 'absent').map(({ path }) => path);
    const paths = changes.map(({ path }) => path).filter((path) => !isToolCache(path));
    return this.doubtsAbout(paths, added);
  }

  /** A check's definition here, and a doubt if the change under judgement alters it. */
  async definitionOf(check: Named): Promise<{ definition: Definition; doubts: string[] }> {
    const { turn } = this.session.evidence;
    const now = (path: string): Promise<string | undefined> => this.textIn(this.content, path);
    const edited = this.drafted ? [...(this.before ?? this.content).keys()] : await turn.edited();
    const changed = this.drafted
      ? edited
      : [...edited, ...(await turn.others(this.sources, edited))];
    const before = (path: string): Promise<string | undefined> =>
      !this.drafted && changed.includes(path)
        ? turn.textBefore(path)
        : this.textIn(this.before, path);

    const inRoot = this.belowFirstRoot(changed);
    const dir = rootDir(this.session.host.workspace);
    const read = (text: ReadText): Promise<Definition> =>
      Definition.of({ ...check, dir }, (relative) => text(this.pathOf(relative)), inRoot);
    const definition = await read(now);
    const altered = inRoot.length > 0 ? definition.differences(await read(before)) : [];
    const doubt = `The change alters the check itself, in ${someOf(altered)}.`;
    return { definition, doubts: altered.length > 0 ? [doubt] : [] };
  }

  originOf(dir: string, folder: string): Origin {
    let find: Origin['find'] | undefined;
    return {
      dir,
      textOf: (path) => this.textOnHand(path),
      find: (name) => {
        const paths = (): string[] =>
          this.belowFirstRoot([...this.sources.keys(), ...this.content.keys()]);
        find ??= sourceFinder(new Set(paths()), folder);
        const relative = find(name);
        return relative && this.pathOf(relative);
      },
    };
  }

  private async textIn(content: Content | undefined, path: string): Promise<string | undefined> {
    const state = content?.get(path);
    return state ? textOf(state, undefined)?.text : this.session.evidence.turn.textNow(path);
  }

  private textOnHand(path: string): string | undefined {
    const state = this.content.get(path);
    if (state) return textOf(state, undefined)?.text;
    const file = diskPath(this.session.host.workspace.roots, path);
    return file && existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  }

  /** A report that one run has added may be written again by the next. */
  private doubtsAbout(changed: string[], harmless: string[]): string[] {
    const { byproducts } = this.session.evidence;
    for (const path of harmless.filter(mayBeByproduct)) byproducts.add(path);
    const paths = changed.filter((path) => !harmless.includes(path) && !byproducts.has(path));
    return paths.length > 0 ? [`${someOf(paths)} changed while it ran.`] : [];
  }

  private pathOf(relative: string): string {
    const { roots } = this.session.host.workspace;
    return pathOf(roots, { root: locate(roots, '').root, relative });
  }

  belowFirstRoot(paths: string[]): string[] {
    const { roots } = this.session.host.workspace;
    if (roots.length === 1) return paths;
    const located = paths.map((path) => locate(roots, path));
    return located.flatMap(({ root, relative }) => (root === roots[0] ? relative : []));
  }
}
