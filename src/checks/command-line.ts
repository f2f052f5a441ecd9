import { resolve } from 'node:path';
import { type Step, stepsOf } from '../exec/shell/steps';
import { relativeInside } from '../workspace/paths';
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

  /** Whether everything that the line writes is written by a check, a build or an install. */
  get isPure(): boolean {
    const isTool = (step: Step): boolean => ['install', 'build'].includes(this.roleOf(step));
    return this.steps.every((step) => isTool(step) || this.isHarmless(step));
  }

  /** Whether the line does nothing but run tests, and cut what they print. */
  get onlyTests(): boolean {
    const isPlain = (step: Step): boolean => {
      const words = step.words.map(({ text }) => text).join(' ');
      return (
        !step.words.some(({ computed }) => computed) &&
        (this.roleOf(step) === 'tests' || /^cd \S+$|^(head|tail)( -n)?( -?\d+)?$/.test(words))
      );
    };
    return this.checks.length > 0 && !this.text.includes('<') && this.steps.every(isPlain);
  }

  /** Whether the line may change what is installed. Looking, checking and git do not. */
  get mayInstall(): boolean {
    const isHarmless = (step: Step): boolean =>
      this.isHarmless(step) || step.words[0]?.text === 'git';
    return this.steps.length === 0 || !this.steps.every(isHarmless);
  }

  /** Returns a command line of these installs and the setup steps that lead up to them. */
  installPart(installs: Step[] = this.installs): string | undefined {
    const leadUp = installs.flatMap((step) => this.leadUpTo(step, 'setup'));
    const kept = this.steps.filter((step) => installs.includes(step) || leadUp.includes(step));
    const joined = kept.map((step, index) => {
      const earlier = kept[index - 1];
      const isFallback =
        earlier && /^[^;&\n]*\|\|/.test(this.text.slice(earlier.start, step.start));
      const isInstall = earlier && installs.includes(earlier);
      return earlier ? `${isFallback && isInstall ? '||' : '&&'} ${step.text}` : step.text;
    });
    return joined.join(' ') || undefined;
  }

  /**
   * Returns the folder that a step runs in, from the first root. Returns undefined if that lies
   * outside the root, or is known only at run time. `dirs` are the root's paths on disk.
   */
  folderOf(step: Step, start: string, dirs: string[]): string | undefined {
    let folder: string | undefined = start;
    for (const { words } of this.leadUpTo(step, 'setup')) {
      if (words[0]?.text !== 'cd') continue;
      const [, target] = words;
      if (folder === undefined || !target || target.computed || /^[-~]/.test(target.text))
        return undefined;
      const from: string = folder;
      [folder] = dirs.flatMap((dir) => relativeInside(dir, resolve(dir, from, target.text)) ?? []);
    }
    return folder;
  }

  roleOf(step: Step): StepRole {
    return this.roles.get(step) ?? 'other';
  }

  /** Returns the earlier steps of these roles that still bear on a step. */
  leadUpTo(step: Step, ...roles: StepRole[]): Step[] {
    return this.withRole(...roles).filter(
      ({ start, scopeEnd }) => start < step.start && step.start < scopeEnd,
    );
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
