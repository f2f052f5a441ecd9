import { join } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../../util/hash';
import { readStored, writeWhole } from '../../util/stored';
import { traced } from '../../util/trace';
import { git, gitBytes } from '../../workspace/git';
import { tellingParts } from '../hidden-files';

/** A version of a file: its path from the repository's top, and its id. */
const BlobAtPath = z.tuple([z.string(), z.string()]);
type BlobAtPath = z.infer<typeof BlobAtPath>;

const Stored = z.lazy(() =>
  z.object({
    version: z.literal(1),
    pathspecs: z.string(),
    /** These commits have been searched, with all of their ancestors. */
    tips: z.array(z.string()),
    versions: z.array(BlobAtPath),
  }),
);

// A partial clone would download what it lacks.
const OFFLINE = ['-c', 'protocol.allow=never', '--no-replace-objects'];
const RAW =
  '--raw -c -z --root --no-abbrev --no-renames --no-show-signature --full-history --format=';

export interface HiddenBlob {
  id: string;
  bytes: number;
}

async function staged(top: string, pathspecs: string[]): Promise<BlobAtPath[]> {
  const entries = await git(top, ['ls-files', '--stage', '-z', '--', ...pathspecs]);
  return [...entries.matchAll(/\d+ (\w+) \d\t([^\0]*)\0/g)].map(([, id = '', path = '']) => [
    path,
    id,
  ]);
}

/** Only the commits that are new since the last time are searched. */
async function committed(top: string, pathspecs: string[], cache: string): Promise<BlobAtPath[]> {
  const stored = await readStored(cache, Stored).catch(traced('Reading a cache'));
  const known = stored?.pathspecs === pathspecs.join() ? stored : { tips: [], versions: [] };
  const listed = await git(top, [
    ...OFFLINE,
    'rev-list',
    '--no-walk=unsorted',
    '--all',
    '--reflog',
  ]);
  const [tips, searched] = [listed.split('\n').filter(Boolean), new Set(known.tips)];
  if (tips.every((tip) => searched.has(tip))) return known.versions;

  const args = [
    ...OFFLINE,
    'log',
    ...RAW.split(' '),
    '--ignore-missing',
    '--stdin',
    '--',
    ...pathspecs,
  ];
  const range = [...tips, ...known.tips.map((tip) => `^${tip}`)].join('\n');
  const raw = await git(top, args, undefined, {}, `${range}\n`);
  const found = [...raw.matchAll(/:([^\0]*)\0([^\0]*)\0/g)].flatMap(([, fields = '', path = '']) =>
    (fields.match(/\w{40,}/g) ?? []).map((id): BlobAtPath => [path, id]),
  );
  const versions = [
    ...new Map([...found, ...known.versions].map((one) => [one.join(), one])).values(),
  ];
  const fresh = { version: 1, pathspecs: pathspecs.join(), tips, versions };
  await writeWhole(cache, JSON.stringify(fresh)).catch(traced('Storing a cache'));
  return versions;
}

/**
 * Finds every version of a hidden file in a repository, the newest first. `cacheFolder` can be
 * deleted at any time.
 */
export async function hiddenBlobsIn(
  top: string,
  patterns: string[],
  isHidden: (file: string) => boolean,
  cacheFolder: string,
): Promise<HiddenBlob[]> {
  const pathspecs = tellingParts(patterns).map((part) => `:(icase)*${part}*`);
  const cache = join(cacheFolder, `${sha256(top).slice(0, 16)}.json`);
  const versions = (
    await Promise.all([staged(top, pathspecs), committed(top, pathspecs, cache)])
  ).flat();
  const ids = new Set(versions.flatMap(([path, id]) => (isHidden(join(top, path)) ? id : [])));
  if (ids.size === 0) return [];
  // Content that another file has too, such as .env.example, is no secret, and git must go on writing it.
  for (const [path, id] of [...versions, ...(await staged(top, []))])
    if (ids.has(id) && !isHidden(join(top, path))) ids.delete(id);
  const listed = await git(
    top,
    [...OFFLINE, 'cat-file', '--batch-check'],
    undefined,
    {},
    [...ids].join('\n'),
  );
  return [...listed.matchAll(/^(\w+) blob ([1-9]\d*)$/gm)].map(([, id = '', bytes]) => ({
    id,
    bytes: Number(bytes),
  }));
}

export async function readBlobs(top: string, blobs: HiddenBlob[]): Promise<Buffer[]> {
  if (blobs.length === 0) return [];
  const ids = blobs.map(({ id }) => id).join('\n');
  const all = await gitBytes(top, [...OFFLINE, 'cat-file', '--batch'], undefined, {}, ids);
  let end = -1;
  return blobs.map(({ bytes }) => {
    const start = all.indexOf('\n', end + 1) + 1;
    end = start + bytes;
    return all.subarray(start, end);
  });
}
