import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { BlobStore, type StoredState } from '../changes/blobs';
import { type Recording, type SourceFile, sourceFileAt } from '../checks/source-files';
import { removeTree } from '../util/remove-tree';
import { traced } from '../util/trace';
import { readState } from '../workspace/disk';
import { git } from '../workspace/git';
import type { FileState } from '../workspace/workspace';

const MAX_COPIES = { files: 5000, bytes: 100 * 1024 * 1024 };
const NAMES_PER_CALL = 200;

/** Git converts line endings, and may not give back those that the file had. Its size tells which. */
function withEitherEnding(bytes: Buffer): Buffer[] {
  const text = bytes.toString('latin1');
  return [
    bytes,
    ...['\n', '\r\n'].map((end) => Buffer.from(text.replace(/\r?\n/g, end), 'latin1')),
  ];
}

/**
 * What the files held before a command. Git's index has most of them, and is only copied. The rest
 * are copied once for each version, apart from the checkpoints.
 */
export class Originals {
  private readonly copies: BlobStore;
  private readonly copied = new Map<
    string,
    { stamp: string; state: StoredState; copyStamp: string | undefined }
  >();
  /** By the index's own path. */
  private readonly indexes = new Map<string, { stamp: string | undefined; copy: string }>();

  constructor(
    home: string,
    private readonly scratch: string,
  ) {
    this.copies = new BlobStore(join(home, 'originals'));
  }

  async keep(recordings: Recording[]): Promise<void> {
    const left = { ...MAX_COPIES };
    for (const { dir, prefix, indexFile, notInGit } of recordings) {
      if (indexFile) await this.keepIndex(indexFile);
      for (const [name, { stamp, size }] of notInGit) {
        const path = prefix + name;
        const known = this.copied.get(path);
        // The quota may have removed the copy since, or something may have damaged it.
        if (known?.stamp === stamp && known.copyStamp === this.copies.stampOf(known.state))
          continue;
        if (left.files === 0 || size > left.bytes) continue;
        left.files--;
        left.bytes -= size;
        const state = await readState(join(dir, name), path).catch(traced(`Copying ${path}`));
        if (!state) continue;
        const stored = await this.copies.put(state);
        this.copied.set(path, { stamp, state: stored, copyStamp: this.copies.stampOf(stored) });
      }
    }
  }

  /** Of these files as they were. One that is left out was not kept. */
  async of(recording: Recording, files: Map<string, SourceFile>): Promise<Map<string, FileState>> {
    const { prefix, notInGit } = recording;
    const names = [...files.keys()];
    const states = await this.fromGit(
      recording,
      names.filter((name) => !notInGit.has(name)),
      files,
    );
    for (const name of names.filter((candidate) => notInGit.has(candidate))) {
      const copy = this.copied.get(prefix + name);
      const isRight = copy && copy.stamp === files.get(name)?.stamp;
      const state =
        isRight && (await this.copies.get(copy.state, name).catch(traced('Reading a copy')));
      if (state) states.set(name, state);
    }
    return states;
  }

  private async keepIndex(indexFile: string): Promise<void> {
    const [stamp, known] = [sourceFileAt(indexFile)?.stamp, this.indexes.get(indexFile)];
    if (known && known.stamp === stamp && sourceFileAt(known.copy)) return;
    const copy = known?.copy ?? join(this.scratch, `index-${this.indexes.size}`);
    await mkdir(this.scratch, { recursive: true, mode: 0o700 });
    await copyFile(indexFile, copy);
    this.indexes.set(indexFile, { stamp, copy });
  }

  private async fromGit(
    { dir, indexFile = '' }: Recording,
    names: string[],
    files: Map<string, SourceFile>,
  ): Promise<Map<string, FileState>> {
    const states = new Map<string, FileState>();
    const index = this.indexes.get(indexFile)?.copy;
    if (!index || names.length === 0) return states;
    const folder = join(this.scratch, 'from-git');
    await removeTree(folder);
    const below = (await git(dir, ['rev-parse', '--show-prefix'])).replace(/\n$/, '');
    for (let start = 0; start < names.length; start += NAMES_PER_CALL) {
      const args = [
        'checkout-index',
        `--prefix=${folder}/`,
        '--',
        ...names.slice(start, start + NAMES_PER_CALL),
      ];
      await git(dir, args, undefined, { GIT_INDEX_FILE: index }).catch(
        traced('Asking git for old content'),
      );
    }
    for (const name of names) {
      const state = await readState(join(folder, below, name), name).catch(
        traced(`Reading ${name}`),
      );
      const { size, mode = 0 } = files.get(name) ?? {};
      if (state?.kind === 'link') states.set(name, state);
      if (state?.kind !== 'file') continue;
      const bytes = withEitherEnding(state.bytes).find(({ length }) => length === size);
      if (bytes) states.set(name, { kind: 'file', bytes, mode: mode & 0o7777 });
    }
    await removeTree(folder);
    return states;
  }
}
