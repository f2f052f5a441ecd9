import { mkdirSync, rmdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { Changeset } from '../changes/changeset';
import { Boundary } from '../policy/boundary';
import { clipMiddle } from '../util/text';
import { DiskWorkspace } from '../workspace/disk-workspace';
import { relativeInside } from '../workspace/paths';
import type { Change } from '../workspace/workspace';
import { Files } from './files';
import { KNOWS_ALL } from './knowledge';

const NAME = String.raw`(?:\$SCRATCH|\$\{SCRATCH\}|\$env:SCRATCH)(?!\w)"?[\\/]?`;
const MAX_SHOWN_CHARS = 8000;

/** The model's own folder, `$SCRATCH`. Nothing in it is reviewed, proposed or seen by a check. */
export class Scratchpad {
  constructor(readonly dir: string) {}

  /** Returns the path below the scratchpad, if that is where a tool's path leads. */
  pathOf(input: unknown): string | undefined {
    if (typeof input !== 'string') return undefined;
    const [start] = new RegExp(`^${NAME}`).exec(input) ?? [];
    if (start) return input.slice(start.length) || '.';
    const below = isAbsolute(input) ? relativeInside(this.dir, input) : undefined;
    return below === '' ? '.' : below;
  }

  open(): string {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    return this.dir;
  }

  async files(): Promise<Files> {
    const workspace = new DiskWorkspace(this.open());
    return new Files(new Changeset(workspace), await Boundary.load(workspace, true), KNOWS_ALL);
  }

  /** Returns the report for the model. */
  async write(changes: Change[]): Promise<string> {
    const workspace = new DiskWorkspace(this.dir);
    for (const change of changes) await workspace.write(change);
    return changes
      .map(({ path, next }) => `${next.kind === 'absent' ? 'Removed' : 'Wrote'} $SCRATCH/${path}.`)
      .join('\n');
  }

  /** Whoever approves a command should see the script that it runs. */
  async filesNamedIn(command: string): Promise<{ name: string; text: string }[]> {
    const paths = [
      ...command
        .replaceAll(this.dir, '$$SCRATCH')
        .matchAll(new RegExp(`${NAME}(\\w[\\w./-]*)`, 'g')),
    ].map(([, path = '']) => path);
    const found = [];
    for (const path of new Set(paths.filter((own) => !own.includes('..')))) {
      const text = await readFile(join(this.dir, path), 'utf8').catch(() => '');
      if (text && !text.includes('\0'))
        found.push({ name: `$SCRATCH/${path}`, text: clipMiddle(text, MAX_SHOWN_CHARS) });
    }
    return found;
  }

  removeIfEmpty(): void {
    try {
      rmdirSync(this.dir);
    } catch {
      // The folder holds something, or was never made.
    }
  }
}
