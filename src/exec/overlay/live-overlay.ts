import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import { within } from '../../util/async';
import { sha256 } from '../../util/hash';
import { removeTree } from '../../util/remove-tree';
import { writeWhole } from '../../util/stored';
import { writeState } from '../../workspace/disk';
import { sameState } from '../../workspace/workspace';
import type { LiveView } from '../back-end';
import type { Layer } from '../layer';
import { quote } from '../shell/quote';
import { DraftFolder } from './draft-folder';

const ANSWER_MS = 5000;
// The job's own sandbox runs each script that it is sent, and answers when that is done.
const WITH_A_FOLLOWER = `{ while read -r script; do /bin/sh "$script" </dev/null; echo; done <&5 >&5 2>/dev/null & } ; exec "$@" 5<&-`;

/**
 * A job's own overlay. A change below a mounted overlay is not defined, and tells no watcher, so
 * later edits are written through the mount, from inside the sandbox.
 */
export class LiveOverlay implements LiveView {
  /** The job can read this folder, which holds what it is sent. */
  readonly inbox: string;
  private channel: Duplex | undefined;
  private readonly serial = pLimit(1);

  private constructor(
    private readonly folder: string,
    private readonly trees: string[],
    private layer: Layer,
  ) {
    this.inbox = join(folder, 'inbox');
  }

  static async start(folder: string, trees: string[], layer: Layer): Promise<LiveOverlay> {
    const live = new LiveOverlay(folder, trees, layer);
    await mkdir(live.inbox, { recursive: true });
    for (const tree of trees)
      await new DraftFolder(live.stagedFor(tree), tree).sync(layer, { renewsAll: false });
    return live;
  }

  stagedFor(tree: string): string {
    return join(this.folder, sha256(tree).slice(0, 8));
  }

  wrap(argv: string[]): string[] {
    return ['/bin/sh', '-c', WITH_A_FOLLOWER, 'redline', ...argv];
  }

  readonly connect = (channel: Duplex): void => {
    this.channel = channel.on('error', () => {}).resume();
  };

  follow(layer: Layer): Promise<void> {
    return this.serial(async () => {
      const lines = await this.stepsTo(layer);
      this.layer = layer;
      if (lines.length === 0 || !this.channel?.writable) return;
      const script = join(this.inbox, 'steps.sh');
      await writeWhole(script, lines.join('\n'));
      const done = once(this.channel, 'data').catch(() => {});
      this.channel.write(`${script}\n`);
      await within(ANSWER_MS, done);
    });
  }

  end(): Promise<void> {
    this.channel?.destroy();
    return this.serial(() => removeTree(this.folder));
  }

  private async stepsTo(layer: Layer): Promise<string[]> {
    const [removals, writes]: [string[], string[]] = [[], []];
    for (const tree of this.trees) {
      const [before, after] = [this.layer.filesIn(tree), layer.filesIn(tree)];
      for (const path of new Set([...before.keys(), ...after.keys()])) {
        const file = join(tree, path);
        const [old, state] = [before.get(path), await layer.stateOf(file)];
        if (old && sameState(old, state)) continue;
        const [target, source] = [quote(file), join(this.inbox, String(writes.length))];
        if (state.kind !== 'file' || old?.kind === 'link') removals.push(`rm -f ${target}`);
        if (state.kind === 'absent') continue;
        await removeTree(source).then(() => writeState(source, state));
        // Writing in place keeps the watchers of a file.
        const write =
          state.kind === 'link'
            ? `cp -P ${quote(source)} ${target}`
            : `cat ${quote(source)} >${target}`;
        const mode =
          state.kind === 'file' && (state.mode ?? 0) & 0o100 ? `; chmod +x ${target}` : '';
        writes.push(`mkdir -p ${quote(dirname(file))}; ${write}${mode}`);
      }
    }
    return [...removals, ...writes];
  }
}
