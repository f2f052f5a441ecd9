import type { Stats } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { Problem } from '../../util/errors';
import { plural } from '../../util/text';
import type { Difference } from './copy-index';

const GB = 1024 ** 3;
const MAX_FILES = 500_000;
export const MAX_COPY_BYTES = 10 * GB;
const BLOCK_BYTES = 4096;
const PROGRESS_MS = 1000;
const ADVICE = 'Use step review here, or move large ignored folders out of the project.';

function onDisk({ size }: Stats): number {
  return Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
}

function sizeText(bytes: number): string {
  return bytes < GB ? `${Math.ceil(bytes / 1024 ** 2)} MB` : `${(bytes / GB).toFixed(1)} GB`;
}

/** Measures one sync of a copy: it refuses what is too much, and shows how far the rest has come. */
export class Workload {
  bytes = 0;
  private files = 0;
  private due = 0;
  private done = 0;
  private shownAt = Date.now();

  constructor(
    private readonly name: string,
    private readonly onProgress: (text: string) => void,
  ) {}

  /** Counts one real file, and throws once the copy would be over a limit. */
  readonly count = (stats: Stats): void => {
    this.bytes += onDisk(stats);
    if (++this.files <= MAX_FILES && this.bytes <= MAX_COPY_BYTES) return;
    const limit = this.files > MAX_FILES ? plural(MAX_FILES, 'file') : sizeText(MAX_COPY_BYTES);
    throw new Problem(
      `The command needs a copy of ${this.name}, which is over the limit of ${limit}. ${ADVICE}`,
    );
  };

  async admit(news: Difference[], folder: string): Promise<void> {
    let needed = 0;
    for (const { stats, isFolder } of news) {
      if (stats && !isFolder) this.due++;
      if (stats) needed += onDisk(stats);
    }
    if (needed === 0) return;
    const { bavail, bsize } = await statfs(folder);
    if (needed < bavail * bsize) return;
    throw new Problem(
      `The command needs a copy of ${this.name}, which takes ${sizeText(needed)} more, and the disk of ${folder} has ${sizeText(bavail * bsize)} free. Free some space, or use step review.`,
    );
  }

  end(): void {
    if (this.done > 0) this.onProgress('');
  }

  readonly advance = (): void => {
    this.done++;
    if (Date.now() - this.shownAt < PROGRESS_MS) return;
    this.shownAt = Date.now();
    this.onProgress(
      `Copying the project: ${this.done.toLocaleString('en')} of ${plural(this.due, 'file')}`,
    );
  };
}
