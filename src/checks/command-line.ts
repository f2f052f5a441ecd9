import { type Step, stepsOf } from '../exec/shell/steps';
import { isCheck, roleOf, type StepRole } from './roles';

/** A command line, read for the checks and installs in it. */
export class CommandLine {
  private readonly roles: Map<Step, StepRole>;

  /** A line that cannot be followed has no steps, and so is no check. */
  readonly steps: Step[];

  constructor(readonly text: string) {
    this.steps = stepsOf(text) ?? [];
    this.roles = new Map(this.steps.map((step) => [step, roleOf(step)]));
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

  /** Whether everything that the line writes is written by a check, a build or an install. */
  get isPure(): boolean {
    const isTool = (step: Step): boolean => ['install', 'build'].includes(this.roleOf(step));
    return this.steps.every((step) => isTool(step) || this.isHarmless(step));
  }

  /** Returns a command line of these installs and the setup steps that lead up to them. */
  installPart(installs: Step[] = this.installs): string | undefined {
    const end = installs.at(-1)?.start ?? -1;
    const kept = this.steps.filter(
      (step) => installs.includes(step) || (this.roleOf(step) === 'setup' && step.start < end),
    );
    return kept.map(({ text }) => text).join(' && ') || undefined;
  }

  /**
   * Whether an editing step before the first check names the file. If so, the file's change is not
   * a check's doing.
   */
  readonly editsFirst = (path: string): boolean => {
    const start = this.checks[0]?.start ?? 0;
    const edit = this.steps.find((step) => step.start < start && !this.isHarmless(step));
    const words = this.text.slice(edit?.start ?? start, start).split(/[\s'"/<>=(),;&]+/);
    return words.includes(path.slice(path.lastIndexOf('/') + 1));
  };

  /** Whether the step runs on another revision, as between `git stash` and `git stash pop`. */
  runsOnOtherRevision({ start }: Step): boolean {
    const moves = this.steps.filter(({ text }) => /^git (stash|checkout|switch)\b/.test(text));
    return moves.some((step) => step.start < start) && moves.some((step) => step.start > start);
  }

  roleOf(step: Step): StepRole {
    return this.roles.get(step) ?? 'other';
  }

  /** Returns the steps that a check would need again to run by itself. */
  leadUpTo(check: Step): Step[] {
    return this.withRole('setup', 'build').filter(({ start }) => start < check.start);
  }

  /** Whether the files at the end of the line may no longer be those that the step saw. */
  changesAfter(step: Step): boolean {
    return this.steps.slice(this.steps.indexOf(step) + 1).some((later) => !this.isHarmless(later));
  }

  private withRole(...roles: StepRole[]): Step[] {
    return this.steps.filter((step) => roles.includes(this.roleOf(step)));
  }

  private isHarmless(step: Step): boolean {
    const role = this.roleOf(step);
    if (role !== 'looks') return role === 'setup' || isCheck(role);
    if (step.output !== 'redirected' && step.words[0]?.text !== 'tee') return true;
    // The step may only be saving the log of a check or an install.
    const earlier = this.steps.slice(0, this.steps.indexOf(step));
    const source = earlier[earlier.findLastIndex(({ output }) => output !== 'piped') + 1];
    return source !== undefined && this.roleOf(source) !== 'looks';
  }
}
