import type { RuleStatus } from '../chat/events';
import { globMatcher } from '../text/glob';
import { uniqueBy } from '../util/lists';
import { clipEnd, joinLines } from '../util/text';
import { traced } from '../util/trace';
import { ancestorsOf, below, diskPath, fromDiskPath, locate } from '../workspace/paths';
import { type Condition, type RuleFile, ruleFilesIn } from './rule-files';
import { type Shelf, type ShelfSources, shelvesOf } from './shelf';
import { findSkills } from './skills';

const MIN_ROOM = 200;

/** A rule file as it goes to the model. */
export interface RuleText {
  label: string;
  text: string;
  isCut: boolean;
}

const labelOf = ({ shelf, path }: RuleFile): string => shelf.label(path);

/** The last glob that fits decides, and a glob for a folder fits all that is in the folder. */
function covers(globs: string[], path: string): boolean {
  const fits = (glob: string): boolean =>
    [path, ...ancestorsOf(path)].some(globMatcher(glob.replace(/^!|\/$/g, '')));
  return globs.findLast(fits)?.startsWith('!') === false;
}

function pageOf(file: RuleFile, maxChars: number): RuleText {
  const { shelf, folder, text, condition } = file;
  const label = labelOf(file);
  const isOwn = shelf.kind === 'workspace';
  const scope =
    condition.when === 'touched'
      ? ` for ${condition.globs.join(', ')}`
      : isOwn && folder && ` for ${folder}/`;
  const whose = shelf.kind === 'user' ? "The user's own rules" : 'Project rules';
  const isCut = text.length > maxChars;
  const rest =
    isCut && (isOwn ? `[Cut here. Read ${label} for the rest.]` : '[The rest does not fit.]');
  const heading = `${whose}${scope || ''}, from ${label}:`;
  return { label, isCut, text: joinLines(heading, clipEnd(text, maxChars), rest) };
}

/** The rule files and skills that hold in a workspace, and what became of each. */
export class Handbook {
  /** This text goes into the system prompt. */
  prompt = '';
  private files: RuleFile[] = [];
  private readonly inPrompt = new Map<string, RuleText>();
  private readonly nested = new Map<string, Promise<RuleFile[]>>();

  private constructor(
    private readonly own: Shelf | undefined,
    private readonly maxChars: number,
  ) {}

  static async load(sources: ShelfSources, window: number): Promise<Handbook> {
    const shelves = await shelvesOf(sources);
    const [skills, ...found] = await Promise.all([
      findSkills(shelves),
      ...shelves.flatMap((shelf) => shelf.folders.map((folder) => ruleFilesIn(shelf, folder))),
    ]);
    const own = shelves.find(({ kind }) => kind === 'workspace');
    const handbook = new Handbook(own, Math.min(32_000, Math.floor(window / 2)));
    handbook.add([...found.flat(), ...skills]);
    handbook.writePrompt();
    return handbook;
  }

  /**
   * Returns the rules that hold for these paths, beyond those in the prompt. A folder's path ends
   * in `/`.
   */
  async pagesFor(paths: string[]): Promise<RuleText[]> {
    const { own } = this;
    if (!own) return [];
    for (const folder of new Set(paths.flatMap(ancestorsOf))) {
      if (folder === '' || own.folders.includes(folder)) continue;
      if (!this.nested.has(folder))
        this.nested.set(folder, ruleFilesIn(own, folder).catch(traced('Finding rules', [])));
      this.add((await this.nested.get(folder)) ?? []);
    }
    return this.files
      .filter((file) => !this.inPrompt.has(labelOf(file)))
      .filter((file) => paths.some((path) => this.holdsFor(file, path)))
      .map((file) => pageOf(file, this.maxChars / 2));
  }

  /** Gives a rule that the model was given along the way as it is now, if it still holds in that way. */
  async pageNamed(label: string): Promise<RuleText | undefined> {
    await this.pagesFor([label]);
    const file = this.files.find((one) => labelOf(one) === label);
    const holds =
      file && /^(always|touched)$/.test(file.condition.when) && !this.inPrompt.has(label);
    return holds ? pageOf(file, this.maxChars / 2) : undefined;
  }

  /** `noted` says whether the model has had a file since the prompt. */
  statuses(noted: (label: string) => boolean): RuleStatus[] {
    return this.files.map((file): RuleStatus => {
      const [path, { condition, text }] = [labelOf(file), file];
      const page = this.inPrompt.get(path) ?? (noted(path) && pageOf(file, this.maxChars / 2));
      if (page && !page.isCut) return { path, isLoaded: true };
      if (page) {
        const why = `it has ${text.length} characters, and only its start fits.`;
        return { path, isLoaded: true, why, isFault: true };
      }
      const isFault = condition.when === 'never' ? condition.isFault : undefined;
      return { path, isLoaded: false, why: whyNotLoaded(condition), isFault };
    });
  }

  /** Tools are often given the same text, by a link or by a copy. */
  private add(found: RuleFile[]): void {
    const known = new Set(this.files.map(labelOf));
    for (const file of uniqueBy(found, labelOf).filter((one) => !known.has(labelOf(one)))) {
      const twin = this.files.find(
        ({ text, folder, shelf, condition }) =>
          text === file.text &&
          condition.when === 'always' &&
          (folder === file.folder || shelf.folders.includes(folder)),
      );
      const isUnreachable = file.condition.when === 'wanted' && file.shelf !== this.own;
      const why = twin
        ? `it repeats ${labelOf(twin)}.`
        : isUnreachable && 'the agent would have to read it, and cannot outside the workspace.';
      this.files.push(why && file.text ? { ...file, condition: { when: 'never', why } } : file);
    }
  }

  /** The workspace's own rules get their room first, and stand last. */
  private writePrompt(): void {
    const always = this.files.filter(({ condition }) => condition.when === 'always');
    const isOwn = (file: RuleFile): number => Number(file.shelf === this.own);
    let room = this.maxChars * (this.own?.folders.length ?? 1);
    for (const file of always.toSorted((a, b) => isOwn(b) - isOwn(a))) {
      if (room >= MIN_ROOM) this.inPrompt.set(labelOf(file), pageOf(file, room));
      else file.condition = { when: 'never', why: 'the other rules leave no room.', isFault: true };
      room -= file.text.length;
    }
    const wanted = this.files.flatMap(({ path, condition }) =>
      condition.when === 'wanted' ? `- ${path}: ${condition.description}` : [],
    );
    const heading = 'Skills. When one fits the task, read its file first and follow it:';
    this.prompt = [
      ...always.map((file) => this.inPrompt.get(labelOf(file))?.text),
      wanted.length > 0 && joinLines(heading, ...wanted),
    ]
      .filter(Boolean)
      .join('\n\n');
  }

  private holdsFor({ shelf, folder, condition }: RuleFile, path: string): boolean {
    const roots = this.own?.workspace.roots ?? [];
    const onShelf =
      shelf.kind === 'repository'
        ? fromDiskPath(shelf.workspace.roots, diskPath(roots, path) ?? '')
        : shelf.kind === 'user'
          ? locate(roots, path).relative
          : path;
    const inside = onShelf === undefined ? undefined : below(folder, onShelf);
    if (inside === undefined) return false;
    if (condition.when !== 'touched') return condition.when === 'always';
    try {
      return !path.endsWith('/') && covers(condition.globs, inside);
    } catch (error) {
      // A rule that is given needlessly does less harm than one that is missed.
      return traced('Matching a rule', true)(error);
    }
  }
}

function whyNotLoaded(condition: Condition): string {
  if (condition.when === 'never') return condition.why;
  if (condition.when === 'wanted') return 'the model reads it when its description fits.';
  const place = condition.when === 'touched' ? condition.globs.join(', ') : 'its folder';
  return `it waits until the agent touches ${place}.`;
}
