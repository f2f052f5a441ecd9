import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import { decode } from '../../text/encoding';
import { findProgram } from '../../util/find-program';
import { traced } from '../../util/trace';
import { namesIn } from '../../workspace/list-tree';

/** A check that a project has set up. */
export interface FoundCheck {
  command: string;
  /** Says why the check cannot be used. */
  problem?: string;
  /** The check also covers the projects of its language in the folders below. */
  coversInner?: boolean;
}

export const IS_WINDOWS: boolean = process.platform === 'win32';

export function isOnPath(program: string, path?: string): boolean {
  return findProgram(program, path) !== undefined;
}

export function needs(program: string, isInstalled = isOnPath(program)): string | undefined {
  return isInstalled ? undefined : `${program} is not installed`;
}

/** A folder of a project. Finding checks only reads it, and runs nothing. */
export class ProjectFolder {
  constructor(readonly dir: string) {}

  has(...paths: string[]): boolean {
    return paths.some((path) => existsSync(join(this.dir, path)));
  }

  names(path = ''): string[] {
    return namesIn(join(this.dir, path)).sort();
  }

  text(path: string): string | undefined {
    try {
      return decode(readFileSync(join(this.dir, path)))?.text;
    } catch (error) {
      return traced('Looking for checks')(error);
    }
  }

  matches(name: RegExp): boolean {
    return this.names().some((own) => name.test(own));
  }

  /** Whether a file with such a name lies here, or in the usual folders for tests. */
  hasTests(name: RegExp): boolean {
    const places = ['tests', 'test'].flatMap((top) => [
      top,
      ...this.names(top).map((inner) => `${top}/${inner}`),
    ]);
    return ['', ...places].some((path) => this.names(path).some((own) => name.test(own)));
  }

  /** Finds the folder in which npm or the like has installed a program for this one. */
  binWith(program: string): string | undefined {
    return this.upwards
      .map(({ dir }) => join(dir, 'node_modules', '.bin'))
      .find((dir) => isOnPath(program, dir));
  }

  /** Runs a line with the package's own copy of its program. */
  inPackage(line: string): FoundCheck {
    const [program = ''] = line.split(' ');
    const bin = this.binWith(program);
    const path = bin && relative(this.dir, bin).replaceAll('\\', '/');
    return { command: path ? posix.join(path, line) : line, problem: needs(program, Boolean(bin)) };
  }

  /** Runs a Java build's tests, through the project's wrapper if it has one. */
  withJava(program: string, wrapper: string): FoundCheck {
    const [start, needed] = this.has(wrapper)
      ? [`${IS_WINDOWS ? '.\\' : './'}${wrapper}`, 'java']
      : [program, program];
    return { command: `${start} test`, problem: needs(needed), coversInner: true };
  }

  /** Lists this folder and the folders above it, up to the top of its repository. */
  get upwards(): ProjectFolder[] {
    const isTop = this.has('.git') || dirname(this.dir) === this.dir;
    return isTop ? [this] : [this, ...new ProjectFolder(dirname(this.dir)).upwards];
  }
}
