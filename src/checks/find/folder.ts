import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decode } from '../../text/encoding';
import { findProgram } from '../../util/find-program';
import { traced } from '../../util/trace';
import type { CheckKind } from '../check';

/** A check that a project has set up. */
export interface FoundCheck {
  kind: CheckKind;
  command: string;
  /** Says why the check cannot be used. */
  problem?: string;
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
    return this.tryTo(() => readdirSync(join(this.dir, path)).sort()) ?? [];
  }

  text(path: string): string | undefined {
    return this.tryTo(() => decode(readFileSync(join(this.dir, path)))?.text);
  }

  /** Lists this folder and the folders above it, up to the top of its repository. */
  get upwards(): ProjectFolder[] {
    const isTop = this.has('.git') || dirname(this.dir) === this.dir;
    return isTop ? [this] : [this, ...new ProjectFolder(dirname(this.dir)).upwards];
  }

  private tryTo<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      return traced('Looking for checks')(error);
    }
  }
}
