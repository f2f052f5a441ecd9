import { existsSync, statSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Hidden, NO_EFFECTS, type Place } from '../place';
import { realFiles } from '../real';
import type { Sandbox } from './sandbox';

// Each of these would let a command run code later, outside the sandbox.
const GRANT_POWER = [
  '.git/hooks',
  '.git/config',
  '.git/config.worktree',
  '.git/modules',
  '.git/worktrees',
  '.vscode',
  '.mcp.json',
  '.redlineignore',
];

/** The real files, inside a sandbox. */
export function sandboxedFiles(
  dirs: [string, ...string[]],
  temp: string,
  secrets: Hidden,
  sandbox: Sandbox,
): Place {
  return {
    ...realFiles(dirs[0]),
    isolation: 'sandbox',
    caveat: 'It runs in the sandbox, where it can change files in the workspace.',
    async prepare(_, { argv, folder }) {
      const [cwd, hidden] = [join(dirs[0], folder), await secrets.onDisk()];
      const gitPaths = dirs.map((dir) => join(dir, '.git')).filter(existsSync);
      const gitFolders = gitPaths.filter((path) => statSync(path).isDirectory());
      // Only what exists can be made read-only.
      for (const dir of [temp, ...gitFolders.map((git) => join(git, 'hooks'))]) {
        await mkdir(dir, { recursive: true });
      }
      // A new `commondir` file would point git at another configuration.
      const redirects = gitFolders
        .map((git) => join(git, 'commondir'))
        .filter((file) => !existsSync(file));
      const readOnly = [
        ...gitPaths.filter((path) => !gitFolders.includes(path)),
        ...dirs.flatMap((dir) => GRANT_POWER.map((path) => join(dir, path))).filter(existsSync),
      ];
      // As a mount of its own, .git cannot be renamed and replaced.
      const writable = [...dirs, ...gitFolders];
      return {
        launch: sandbox.wrap(argv, { cwd, writable, readOnly, hidden, temp, network: false }),
        async finish() {
          await Promise.all(redirects.map((file) => rm(file, { force: true })));
          return NO_EFFECTS;
        },
      };
    },
  };
}
