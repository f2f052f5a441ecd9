import type { Duplex, Readable } from 'node:stream';
import { within } from '../../util/async';
import { messageOf, Problem } from '../../util/errors';
import { Listeners } from '../../util/listeners';
import { traced } from '../../util/trace';
import type { FileState } from '../../workspace/workspace';
import { OutputFile } from './output';
import { type Launch, type ProcessTree, startTree } from './process-tree';

const POLL_MS = 100;
const DRAIN_MS = 100;
const DRAIN_ROUNDS = 10;
const LIVE_TAIL_BYTES = 4000;
const MAX_STORED_BYTES = 1024 ** 3;

// `cat` gives the command a real pipe, since `> /dev/stderr` cannot open Node's sockets. The status comes
// on a descriptor of its own, because a background child can keep `cat` waiting for ever.
const THROUGH_A_PIPE = `trap : TERM; { trap : TERM; "$@" 2>&1 4>&-; echo $? >&4; } | { trap '' TERM; exec cat 4>&-; }`;

export type ExitCause = 'exited' | 'timeout' | 'stopped' | 'flooded';

export interface Exit {
  cause: ExitCause;
  exitCode: number | null;
}

function startCommand(launch: Launch): { tree: ProcessTree; status: Promise<number | null> } {
  if (process.platform === 'win32') {
    const tree = startTree(launch, ['ignore', 'pipe', 'pipe']);
    return { tree, status: tree.exited };
  }
  const argv = ['/bin/sh', '-c', THROUGH_A_PIPE, 'redline', ...launch.argv];
  const tree = startTree({ ...launch, argv }, [
    'ignore',
    'pipe',
    'ignore',
    'pipe',
    ...(launch.onChannel ? (['pipe'] as const) : []),
  ]);
  const channel = (tree.child.stdio as unknown[] | undefined)?.[5];
  if (channel) launch.onChannel?.(channel as Duplex);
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
  readonly onTail = new Listeners<string>();
  readonly done: Promise<Exit>;
  result: Exit | undefined;
  isBackground = false;
  /** These are set on a job whose place can give it newer content, or lead to its ports. */
  follow: ((content: Map<string, FileState>) => Promise<void>) | undefined;
  expose: ((port: number) => Promise<number>) | undefined;
  /** The model has been given this much of the output. */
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
    const { tree, status } = startCommand(launch);
    this.tree = tree;
    this.done = this.supervise(status);
  }

  async end(cause: ExitCause): Promise<void> {
    if (this.result) return;
    if (this.cause === 'exited') this.cause = cause;
    await this.tree.end();
    await this.done.catch(() => {});
  }

  private async supervise(status: Promise<number | null>): Promise<Exit> {
    const { stdout, stderr } = this.tree.child;
    const pipes = [stdout, stderr].flatMap((pipe) => pipe ?? []);
    let fault: unknown;
    const stored = this.output.store(...pipes).catch((error) => {
      fault = error;
      return this.tree.end();
    });
    const poll = setInterval(() => this.watchOutput().catch(traced('Following output')), POLL_MS);
    let exitCode: number | null = null;
    try {
      exitCode = await status;
      await this.drain(stored);
    } finally {
      clearInterval(poll);
      await this.tree.end();
      await this.drain(stored);
      // A process that has escaped may hold the pipes open.
      for (const pipe of pipes) pipe.destroy();
      await stored;
      this.result = { cause: this.cause, exitCode: this.cause === 'exited' ? exitCode : null };
    }
    if (fault)
      throw new Problem(`Its output could not be stored, so it was ended: ${messageOf(fault)}`);
    return this.result;
  }

  /** Waits for what is still in the pipes. A child that was left behind may keep them open, and print on. */
  private async drain(stored: Promise<void>): Promise<void> {
    const ended = stored.then(() => true);
    const size = (): Promise<number> => this.output.size().catch(() => 0);
    for (let round = 0, before = await size(); round < DRAIN_ROUNDS; round++) {
      if (await within(DRAIN_MS, ended)) return;
      const now = await size();
      if (now === before) return;
      before = now;
    }
  }

  private async watchOutput(): Promise<void> {
    const size = await this.output.size();
    if (size > MAX_STORED_BYTES) return this.end('flooded');
    if (size === this.shownBytes) return;
    this.shownBytes = size;
    const tail = await this.output.read(size - LIVE_TAIL_BYTES, LIVE_TAIL_BYTES);
    if (!this.result) this.onTail.notify(tail);
  }
}
