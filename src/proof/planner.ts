import { posix } from 'node:path';
import type { FileReview } from '../changes/file-review';
import type { Candidate } from '../checks/candidate';
import { SETTINGS_NAME } from '../checks/project-settings';
import { globMatcher } from '../text/glob';
import type { Hunk } from '../text/hunks';
import { escapeRegExp } from '../util/text';
import { isDocument } from '../workspace/file-kinds';
import { ancestorsOf } from '../workspace/paths';
import type { Mentions } from './mentions';
import { type Part, Parts } from './parts';
import { NOTHING_TO_ALTER, ProofPlan } from './plan';
import { type ChangedCode, changedCodeOf } from './statements/changed-code';
import { type Placed, placeParts } from './statements/placing';
import { waiverOn } from './statements/waivers';
import { looksLikeTests, type TestRole } from './test-files';

const LINE_COMMENTS: [files: RegExp, line: RegExp][] = [
  [/\.(c|cc|cpp|h|hpp|cs|kts?|scala|swift|php|jsonc)$/, /^\s*(\/\/.*)?\s*$/],
  [/\.(sh|rb|pl|pm|exs?|ya?ml|toml|ini|cfg)$|(^|\/)(Makefile|Dockerfile)$/, /^\s*(#(?!!).*)?\s*$/],
];
const OF_REPOSITORY =
  /(^|\/)\.(git(ignore|attributes|hub\/.*|lab-ci\.yml)|editorconfig|mailmap|vscode\/.*|\w+ignore)$/;
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|Cargo\.toml)$/;
const VERSION = /^\s*"?version"? *[:=]/;
const SAME_CODE = 'Only comments, layout, types or local names change.';
const WAIVED = 'A comment says that it needs no test.';

function reasonToLeave({ path, isGenerated }: FileReview): string | false {
  if (isDocument(path)) return 'It is a document.';
  if (OF_REPOSITORY.test(path))
    return 'It sets up the repository or an editor, which no test can see.';
  return isGenerated && 'A tool writes it.';
}

/** Reads each file of a change once, however many plans are made of it. */
export class Planner {
  private readonly parsed = new Map<FileReview, Promise<ChangedCode | undefined>>();

  constructor(
    private readonly parts: Parts,
    private readonly candidate: Candidate,
    private readonly mentions: Mentions,
    private readonly signal: AbortSignal,
    private readonly ignore: string[] = [],
  ) {}

  private isIgnored(path: string): boolean {
    const [relative = path] = this.candidate.belowFirstRoot([path]);
    return this.ignore.some((glob) =>
      [relative, ...ancestorsOf(relative)].some(globMatcher(glob.replace(/\/$/, ''))),
    );
  }

  /** Finds the code as the paths alone suggest it, so that it can be marked before any test has run. */
  async likelyCode(): Promise<Map<FileReview, ChangedCode>> {
    const code = new Map<FileReview, ChangedCode>();
    for (const file of this.parts.byFile.keys()) {
      const own =
        !looksLikeTests(file.path) &&
        !file.isGenerated &&
        !this.isIgnored(file.path) &&
        (await this.codeOf(file));
      if (own) code.set(file, own);
    }
    return code;
  }

  async plan(
    roleOf: (file: FileReview, relative: string) => Promise<TestRole | undefined>,
  ): Promise<ProofPlan> {
    const plan = new ProofPlan(this.parts);
    const [all, placed]: [Part[], Placed[]] = [[], []];
    for (const [file, parts] of this.parts.byFile) {
      this.signal.throwIfAborted();
      const { path } = file;
      const role = await roleOf(file, this.candidate.belowFirstRoot([path])[0] ?? path);
      const reason = this.isIgnored(path) ? `${SETTINGS_NAME} leaves it out.` : reasonToLeave(file);
      const mayBeCode = role ? role === 'test' && !looksLikeTests(path) : !reason;
      const code = mayBeCode ? await this.codeOf(file) : undefined;
      if (code && (!role || code.tests.now.length > 0)) {
        plan.code.set(file, code);
        if (role) plan.roles.set(file, role);
        const own = placeParts(parts, code);
        placed.push(...own);
        all.push(...own.map(({ part }) => part));
        continue;
      }
      all.push(...parts);
      if (role) this.addTests(plan, file, role);
      else if (reason) plan.leftOut.push({ path, reason });
      else for (const part of parts) this.addUnparsed(plan, part);
    }
    plan.parts = new Parts(all, this.parts.whole);
    await this.addCode(plan, placed);
    return plan;
  }

  private codeOf(file: FileReview): Promise<ChangedCode | undefined> {
    const parse = async (): Promise<ChangedCode | undefined> => {
      let shift = 0;
      const hunks = (this.parts.byFile.get(file) ?? []).flatMap(({ hunk }): Hunk[] => {
        if (!hunk) return [];
        const [newStart, length] = [hunk.oldStart + shift, hunk.newEnd - hunk.newStart];
        shift += length - (hunk.oldEnd - hunk.oldStart);
        return [{ ...hunk, newStart, newEnd: newStart + length }];
      });
      return hunks.length > 0
        ? changedCodeOf(file.path, file.before.join(''), this.parts.textOf(file), hunks)
        : undefined;
    };
    const code = this.parsed.get(file) ?? parse();
    this.parsed.set(file, code);
    return code;
  }

  private addTests(plan: ProofPlan, file: FileReview, role: TestRole): void {
    const { path, change } = file;
    const parts = this.parts.byFile.get(file) ?? [];
    plan.roles.set(file, role);
    plan.ofTests.push(...parts);
    if (change.next.kind === 'absent')
      plan.leftOut.push({ path, reason: 'It belongs to the tests, and is deleted.' });
    else if (role === 'helper') plan.leftOut.push({ path, reason: 'It serves the tests.' });
    else if (role === 'unrun')
      plan.leftOut.push({
        path,
        reason: 'It is named like a test, and no check reports a test in it.',
      });
    for (const part of parts) this.noteWaivers(plan, part);
  }

  /** Lists the waivers among a part's own lines, and says whether it has any. */
  private noteWaivers(plan: ProofPlan, { path, file, hunk }: Part): boolean {
    const found = file.after
      .slice(hunk?.newStart ?? 0, hunk?.newEnd ?? 0)
      .flatMap((added, index) => {
        const text = waiverOn(added);
        return text ? { path, line: (hunk?.newStart ?? 0) + index + 1, text } : [];
      });
    plan.waivers.push(...found);
    return found.length > 0;
  }

  private addUnparsed(plan: ProofPlan, part: Part): void {
    const { path, line, file, hunk } = part;
    const [, comment] = LINE_COMMENTS.find(([files]) => files.test(path)) ?? [];
    const lines = hunk && [
      ...file.before.slice(hunk.oldStart, hunk.oldEnd),
      ...file.after.slice(hunk.newStart, hunk.newEnd),
    ];
    const isWaived =
      this.noteWaivers(plan, part) || (hunk && waiverOn(file.after[hunk.newStart - 1]));
    if (isWaived) plan.leftOut.push({ path, line, reason: WAIVED });
    else if (comment && lines?.every((text) => comment.test(text)))
      plan.leftOut.push({ path, line, reason: SAME_CODE });
    else if (MANIFEST.test(path) && lines?.every((text) => VERSION.test(text)))
      plan.leftOut.push({ path, line, reason: 'Only the version changes.' });
    else plan.whole.push(part);
  }

  private async addCode(plan: ProofPlan, placed: Placed[]): Promise<void> {
    const everyAdded = placed.flatMap(({ added }) => added);
    const moved = new Set(
      everyAdded.flatMap(({ words, declared, isInNew }) => [
        ...(isInNew ? [words] : []),
        ...(declared?.names ?? []),
      ]),
    );
    const marked = new Set([...plan.code.values()].flatMap(ProofPlan.statementsIn));
    for (const { part, added, removed, isOfTests, hasDirective, waivers, isWaived } of placed) {
      const { path, line, file, hunk } = part;
      plan.waivers.push(
        ...waivers.map((waiver) => ({ path, line: waiver.line, text: waiver.text })),
      );
      const own = added.filter((statement) => marked.has(statement));
      const isLoss = async (): Promise<boolean> => {
        if (file.change.next.kind === 'absent')
          return this.isMentioned([posix.parse(path).name], file, this.mentions.withSettings);
        for (const { declared } of removed.filter(
          (one) => !one.isReplaced && !moved.has(one.words),
        )) {
          const names = declared?.names.filter((name) => !moved.has(name));
          if (
            !names ||
            (await this.isMentioned(names, file, declared?.isShared ? this.mentions.paths : []))
          )
            return true;
        }
        return false;
      };
      const isOpaque =
        hasDirective ||
        (added.length > 0 && added.every(({ kind, waiver }) => kind === 'opaque' && !waiver));
      if (isOfTests) plan.ofTests.push(part);
      else if (own.some(({ mutants }) => mutants.length > 0)) plan.byLines.set(part, own);
      else if (isWaived || (added.length > 0 && added.every(({ waiver }) => waiver)))
        plan.leftOut.push({ path, line, reason: WAIVED });
      else if (!hunk || isOpaque || (await isLoss())) plan.whole.push(part);
      else if (own.length > 0) plan.byLines.set(part, own);
      else if (added.length > 0) plan.leftOut.push({ path, line, reason: NOTHING_TO_ALTER });
      else
        plan.leftOut.push({
          path,
          line,
          reason:
            removed.length > 0
              ? 'What it removes has moved or been replaced, or nothing refers to it.'
              : SAME_CODE,
        });
    }
  }

  private async isMentioned(names: string[], file: FileReview, others: string[]): Promise<boolean> {
    if (names.length === 0) return false;
    const pattern = new RegExp(`(?<![\\w$])(${names.map(escapeRegExp).join('|')})(?![\\w$])`);
    if (pattern.test(this.parts.textOf(file))) return true;
    return (await this.mentions.has(pattern, others, posix.dirname(file.path))) !== false;
  }
}
