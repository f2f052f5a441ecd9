import type { BlobStore, StoredChange } from '../changes/blobs';
import { currentState } from '../changes/changeset';
import { textOf } from '../changes/text-of';
import type { Chat } from '../chat/chat';
import { mayDefineChecks } from '../checks/definition';
import { traced } from '../util/trace';
import { isCode } from '../workspace/file-kinds';
import { differing, type Listing } from '../workspace/list-tree';
import { readOptionalText } from '../workspace/read-text';
import { type FileState, sameState, type Workspace } from '../workspace/workspace';

const MAX_KEPT_FILES = 500;
const MAY_RUN_TESTS = /^([^/]+|(scripts?|tools|\.?ci)\/[^/]+)$/;

interface Start {
  seq: number;
  sources: Listing;
  /** Of the files that could define a check. */
  texts: Map<string, string | undefined>;
}

/** What one turn has made of the real files, judged by content and not by the order of events. */
export class TurnChanges {
  private start: Promise<Start | undefined> | undefined;

  constructor(
    private readonly chat: Chat,
    private readonly workspace: Workspace,
    private readonly checkpoints: BlobStore,
  ) {}

  async hasStart(): Promise<boolean> {
    return (await this.start) !== undefined;
  }

  /** Call it before anything acts on the files unreviewed. Only the first call of a turn reads. */
  async noteStart(readSources: () => Promise<Listing>): Promise<void> {
    const read = async (): Promise<Start> => {
      const [seq, sources] = [this.chat.nextSeq, await readSources()];
      const paths = [...sources.keys()];
      const scripts = paths.filter((path) => isCode(path) && MAY_RUN_TESTS.test(path));
      const texts: Start['texts'] = new Map();
      for (const path of [...paths.filter(mayDefineChecks), ...scripts].slice(0, MAX_KEPT_FILES)) {
        texts.set(path, await this.textNow(path));
      }
      return { seq, sources, texts };
    };
    this.start ??= read().catch(traced('Reading the sources'));
    await this.start;
  }

  /** The accepted edits that still make a difference. */
  async edited(): Promise<string[]> {
    const paths: string[] = [];
    for (const [path, { change }] of this.chat.ledger.firstWrites) {
      const base = await this.baseOf(change);
      const current = await currentState(this.workspace, path).catch(traced(`Reading ${path}`));
      if (!base || !current || !sameState(base, current)) paths.push(path);
    }
    return paths;
  }

  /** What else differs, whether a command changed it or the user did. */
  async others(sources: Listing, edited: string[]): Promise<string[]> {
    const start = await this.start;
    const paths = start ? differing(start.sources, sources) : [];
    // An edit from before the start, which has since been undone, leaves the file as it was.
    const isUndone = (path: string): boolean => {
      const write = this.chat.ledger.firstWrites.get(path);
      return write !== undefined && (write.seq < (start?.seq ?? 0) || !start?.sources.has(path));
    };
    return paths.filter((path) => !edited.includes(path) && !isUndone(path)).sort();
  }

  /** A changed file's text before the turn. Undefined too if that was not kept. */
  async textBefore(path: string): Promise<string | undefined> {
    const [start, write] = [await this.start, this.chat.ledger.firstWrites.get(path)];
    const isStartFirst = start && start.seq <= (write?.seq ?? start.seq) && start.texts.has(path);
    if (isStartFirst || !write) return start?.texts.get(path);
    const base = await this.baseOf(write.change);
    return base && textOf(base, undefined)?.text;
  }

  textNow(path: string): Promise<string | undefined> {
    return readOptionalText(this.workspace, path).catch(traced(`Reading ${path}`));
  }

  private async baseOf(change: StoredChange): Promise<FileState | undefined> {
    const [loaded] = await this.checkpoints
      .load([change])
      .catch(traced('Reading a checkpoint', []));
    return loaded?.base;
  }
}
