import { join } from 'node:path';
import { childEnvironment } from '../util/environment';
import { NO_EFFECTS, type Place } from './place';

/** The user's own files. A command sees the disk, whatever content it is given. */
export function realFiles(dir: string, caveat = 'It runs on your real files.'): Place {
  return {
    isolation: 'none',
    holdsDraft: false,
    caveat,
    dir,
    prepare: async (_, { argv, folder }) => ({
      launch: { argv, cwd: join(dir, folder), env: childEnvironment() },
      writesTo: [dir],
      finish: async () => NO_EFFECTS,
    }),
    leftovers: async () => new Map(),
    async discardLeftovers() {},
    async rest() {},
  };
}
