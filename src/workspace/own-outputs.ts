import { fstatSync, type Stats } from 'node:fs';

/** Gives a test for the files that this process's own output goes to, as in `redline run > result.json`. */
export function ownOutputs(): (stats: Stats | undefined) => boolean {
  const outputs = [1, 2].flatMap((descriptor) => {
    try {
      return [fstatSync(descriptor)].filter((stats) => stats.isFile());
    } catch {
      // An editor may have no standard output or error.
      return [];
    }
  });
  return (stats) => outputs.some(({ dev, ino }) => ino === stats?.ino && dev === stats.dev);
}
