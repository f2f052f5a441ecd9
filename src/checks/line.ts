import { type Step, stepsOf } from '../exec/shell/steps';
import { isCheck, type Role, roleOf } from './roles';

/** A command line, read for the checks and installs in it. */
export class Line {
  private readonly roles: Map<Step, Role>;

  private constructor(
    readonly text: string,
    readonly steps: Step[],
  ) {
    this.roles = new Map(steps.map((step) => [step, roleOf(step)]));
  }

  /** A line that cannot be followed has no steps, and so is no check. */
  static async read(text: string): Promise<Line> {
    return new Line(text, stepsOf(text) ?? []);
  }

  get checks(): Step[] {
    return this.steps.filter((step) => isCheck(this.roleOf(step)));
  }

  get installs(): Step[] {
    return this.withRole('install');
  }

  get builds(): boolean {
    return this.withRole('build').length > 0;
  }

  /** Whatever it writes, a check, a build or an install wrote. */
  get isPure(): boolean {
    const isTool = (step: Step): boolean => ['install', 'build'].includes(this.roleOf(step));
    return this.steps.every((step) => isTool(step) || this.isHarmless(step));
  }

  /** These installs, with the steps that lead up to them. */
  installPart(installs: Step[] = this.installs): string | undefined {
    const end = installs.at(-1)?.start ?? -1;
    const kept = this.steps.filter(
      (step) => installs.includes(step) || (this.roleOf(step) === 'setup' && step.start < end),
    );
    return kept.map(({ text }) => text).join(' && ') || undefined;
  }

  /** Whether a step that edits, before any check, names the file. Its change is then no check's. */
  readonly editsFirst = (path: string): boolean => {
    const start = this.checks[0]?.start ?? 0;
    const edit = this.steps.find((step) => step.start < start && !this.isHarmless(step));
    const words = this.text.slice(edit?.start ?? start, start).split(/[\s'"/<>=(),;&]+/);
    return words.includes(path.slice(path.lastIndexOf('/') + 1));
  };

  /** As between `git stash` and `git stash pop`. */
  runsOnOtherRevision({ start }: Step): boolean {
    const moves = this.steps.filter(({ text }) => /^git (stash|checkout|switch)\b/.test(text));
    return moves.some((step) => step.start < start) && moves.some((step) => step.start > start);
  }

  roleOf(step: Step): Role {
    return this.roles.get(step) ?? 'other';
  }

  /** The steps that a check would need again, to run by itself. */
  leadUpTo(check: Step): Step[] {
    return this.withRole('setup', 'build').filter(({ start }) => start < check.start);
  }

  /** Whether the files at the end of the line may no longer be those that the step saw. */
  changesAfter(step: Step): boolean {
    return this.steps.slice(this.steps.indexOf(step) + 1).some((later) => !this.isHarmless(later));
  }

  private withRole(...roles: Role[]): Step[] {
    return this.steps.filter((step) => roles.includes(this.roleOf(step)));
  }

  private isHarmless(step: Step): boolean {
    const role = this.roleOf(step);
    if (role !== 'looks') return role === 'setup' || isCheck(role);
    if (step.output !== 'redirected' && step.words[0]?.text !== 'tee') return true;
    // It may keep a log of a check or an install.
    const earlier = this.steps.slice(0, this.steps.indexOf(step));
    const source = earlier[earlier.findLastIndex(({ output }) => output !== 'piped') + 1];
    return source !== undefined && this.roleOf(source) !== 'looks';
  }
}
