import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Launch } from '../shell/process-tree';
import type { Isolation, SiteRequest } from '../shell/site';
import { decode } from '../text/encoding';
import { GitIgnore } from '../workspace/gitignore';
import { contentHash, type FileState, modeOf } from '../workspace/workspace';

/** Files that differ from the disk, by their path below the root. */
export type Layer = Map<string, FileState>;

/** What a command left at each path that it touched. An error is a file that cannot be reviewed. */
export type Harvest = Map<string, FileState | Error>;

export interface StagedCommand {
  launch: Launch;
  /** Why the command may see the real files. */
  unverified?: string;
  /** Takes the command's changes off the stage. Ignored output stays for the next command. */
  collect(): Promise<Harvest>;
}

/** Shows a command the workspace with a layer on top, and keeps it from changing the real files. */
export interface Stage {
  readonly isolation: Isolation;
  readonly caveat: string;
  enter(layer: Layer, request: SiteRequest): Promise<StagedCommand>;
}

export function fingerprint(state: FileState): string {
  return `${contentHash(state)} ${modeOf(state)}`;
}

/** Reads each .gitignore from the first of the folders that has it. */
export function ignoreRules(...folders: string[]): GitIgnore {
  return new GitIgnore(async (path) => {
    for (const folder of folders) {
      const bytes = await readFile(join(folder, path)).catch(() => undefined);
      if (bytes) return decode(bytes)?.text;
    }
    return undefined;
  });
}
