import { closeSync, openSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { within } from '../../util/async';
import { Listeners } from '../../util/listeners';
import { traced } from '../../util/trace';
import { OutputFile } from './output';
import { type Launch, type ProcessTree, startTree } from './process-tree';

const POLL_MS = 100;
const DRAIN_MS = 100;
const LIVE_TAIL_BYTES = 4000;
const MAX_OUTPUT_BYTES = 1024 ** 3;

// `cat` gives the command a real pipe, since `> /dev/stderr` would empty a file. The status comes
// on a descriptor of its own, because a background child can keep `cat` waiting for ever.
const THROUGH_A_PIPE = `trap : TERM; { trap : TERM; "$@" 2>&1 4>&-; echo $? >&4; } | { trap '' TERM; exec cat 4>&-; }`;

export type ExitCause = 'exited' | 'timeout' | 'stopped' | 'flooded';

export interface Exit {
  cause: ExitCause;
  exitCode: number | null;
}

function startCommand(
  launch: Launch,
  [output, ...record]: [number, ...number[]],
): { tree: ProcessTree; status: Promise<number | null> } {
  if (process.platform === 'win32') {
    const tree = startTree(launch, ['ignore', output, output]);
    return { tree, status: tree.exited };
  }
  const argv = ['/bin/sh', '-c', THROUGH_A_PIPE, 'redline', ...launch.argv];
  const tree = startTree({ ...launch, argv }, ['ignore', output, 'ignore', 'pipe', ...record]);
  const reported = new Promise<number | null>((resolve) => {
    const pipe = tree.child.stdio?.[4] as Readable | undefined;
    pipe?.once('data', (line) => resolve(Number(String(line))));
    pipe?.once('close', () => resolve(null)).on('error', () => {});
  });
  return { tree, status: tree.child.pid ? reported : tree.exited };
}

/** One running command. When it is done, nothing that it started is left. */
export class Job {
  readonly output: OutputFile;
  /** What the command writes to descriptor 5, if its launch keeps that. */
  readonly record: OutputFile;
  readonly onTail = new Listeners<string>();
  readonly done: Promise<Exit>;
  result: Exit | undefined;
  isBackground = false;
  /** How much of the output the model has been given. */
  reportedBytes = 0;
  private readonly tree: ProcessTree;
  private cause: ExitCause = 'exited';
  private shownBytes = 0;

  constructor(
    readonly id: string,
    readonly command: string,
    launch: Launch,
    outputFile: string,
  ) {
    this.output = new OutputFile(outputFile);
    this.record = new OutputFile(`${outputFile}.record`);
    // Git Bash's programs cannot write to a file that is open only for appending.
    const flags = process.platform === 'win32' ? 'w' : 'a';
    const open = ({ file }: OutputFile): number => openSync(file, flags, 0o600);
    const descriptors: [number, ...number[]] = [open(this.output)];
    try {
      if (launch.keepsRecord) descriptors.push(open(this.record));
      const { tree, status } = startCommand(launch, descriptors);
      this.tree = tree;
      this.done = this.supervise(status);
    } finally {
      for (const descriptor of descriptors) closeSync(descriptor);
    }
  }

  async end(cause: ExitCause): Promise<void> {
    if (this.result) return;
    if (this.cause === 'exited') this.cause = cause;
    await this.tree.end();
    await this.done.catch(() => {});
  }

  private async supervise(status: Promise<number | null>): Promise<Exit> {
    const poll = setInterval(() => this.watchOutput().catch(traced('Following output')), POLL_MS);
    let exitCode: number | null = null;
    try {
      exitCode = await status;
      await within(DRAIN_MS, this.tree.exited);
    } finally {
      clearInterval(poll);
      await this.tree.end();
      this.result = { cause: this.cause, exitCode: this.cause === 'exited' ? exitCode : null };
    }
    return this.result;
  }

  private async watchOutput(): Promise<void> {
    const size = await this.output.size();
    if (size > MAX_OUTPUT_BYTES) return this.end('flooded');
    if (size === this.shownBytes) return;
    this.shownBytes = size;
    const tail = await this.output.read(size - LIVE_TAIL_BYTES, LIVE_TAIL_BYTES);
    if (!this.result) this.onTail.notify(tail);
  }
}
