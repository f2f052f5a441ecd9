import type { BlobStore } from '../changes/blobs';
import type { Chat } from '../chat/chat';
import type { TurnFacts } from '../chat/events';
import type { NamedCheck } from '../checks/check';
import { hashOf, Sources } from '../checks/sources';
import { type Verdict, verdictOf } from '../checks/verdict';
import type { Draft } from '../draft/draft';
import type { Content } from '../exec/place';
import { Serial } from '../util/async';
import { Listeners } from '../util/listeners';
import { traced } from '../util/trace';
import type { Listing } from '../workspace/list-tree';
import type { Host } from './host';
import { TurnChanges } from './turn-changes';

// File times lag the clock, by up to two seconds on some disks.
const CLOCK_LAG_MS = 2000;

/** What the chat's check results say about the content as it is now. */
export class Evidence {
  readonly changed = new Listeners();
  /** About what Accept would write or, without a draft, about the real files. */
  verdict: Verdict = { status: undefined, checks: [] };
  /** The hash of that content, once any check has run. */
  content = '';
  /** Those that were named when the verdict was reached. */
  checks: NamedCheck[] = [];
  /** Reports and the like that checks have written among the sources. */
  readonly byproducts = new Set<string>();
  turn: TurnChanges;
  readonly sources: Sources;
  private readonly serial = new Serial();
  private lastRead: Listing | undefined;
  private draftedAtStart: string[] = [];

  constructor(
    private readonly host: Host,
    private readonly chat: Chat,
    private readonly draft: Draft,
    private readonly checkpoints: BlobStore,
  ) {
    this.sources = new Sources(host.workspace.roots, host.home);
    this.turn = new TurnChanges(chat, host.workspace, checkpoints);
    draft.changed.add(() => this.weigh().catch(traced('Weighing the evidence')));
  }

  /** An untrusted workspace has none. */
  async named(): Promise<NamedCheck[]> {
    const { trusted } = this.host.settings();
    const hasShell = this.host.workspace.roots[0]?.dir !== undefined;
    return trusted && hasShell ? ((await this.host.checks?.())?.checks ?? []) : [];
  }

  /** Call it for a new request, once the draft is loaded. */
  beginTurn(): void {
    this.turn = new TurnChanges(this.chat, this.host.workspace, this.checkpoints);
    this.draftedAtStart = this.draft.paths;
  }

  noteStart(): Promise<void> {
    return this.turn.noteStart(() => this.readSources());
  }

  async readSources(): Promise<Listing> {
    this.lastRead = await this.peekSources();
    return this.lastRead;
  }

  /** For work that runs while the user's changes are being followed, and must not answer for those. */
  peekSources(): Promise<Listing> {
    const { events, ledger } = this.chat;
    const since = (events[0]?.at ?? Date.now()) - CLOCK_LAG_MS;
    return this.sources.read(since, [...ledger.changedFiles]);
  }

  /** Edits that went into a buffer with unsaved changes, and so are not on disk. */
  async unsavedEdits(): Promise<Content> {
    const { workspace } = this.host;
    const content: Content = new Map();
    for (const path of workspace.unsaved()) {
      if (this.chat.ledger.changedFiles.has(path)) content.set(path, await workspace.read(path));
    }
    return content;
  }

  /** What this turn has changed. The sources are read only if that cannot be told without them. */
  async changes(drafting: boolean): Promise<Pick<TurnFacts, 'files' | 'others'>> {
    const { turn, draft } = this;
    const drafted = new Set(draft.exists ? [...draft.paths, ...this.draftedAtStart] : []);
    const files = drafting
      ? [...this.chat.ledger.turnFiles].filter((path) => drafted.has(path))
      : await turn.edited();
    const others = (await turn.hasStart())
      ? await turn.others(await this.readSources(), drafting ? [] : files)
      : [];
    return { files, others };
  }

  /** For the event that ends a turn. */
  async conclude(drafting: boolean): Promise<TurnFacts> {
    this.lastRead = undefined;
    const changes = await this.changes(drafting);
    const { content, named } = await this.weigh();
    const checks = named.map(({ command, folder }) => ({ command, folder }));
    return { ...changes, drafted: drafting, content, checks };
  }

  /** Call it when a file may have changed. */
  async refresh(): Promise<void> {
    // A read that is under way began before the change, and must not be taken for a new one.
    await this.serial.run(async () => {
      this.lastRead = undefined;
    });
    await this.weigh();
  }

  private weigh(): Promise<{ content: string; named: NamedCheck[] }> {
    return this.serial.run(async () => {
      const { draft, chat } = this;
      const named = await this.named();
      let content = '';
      // Reading the sources runs git, whose configuration can run programs.
      if (chat.ledger.checkResults.length > 0 && this.host.settings().trusted) {
        const sources = this.lastRead ?? (await this.readSources());
        content = hashOf(sources, await (draft.exists ? draft.selection() : this.unsavedEdits()));
      }
      this.checks = named;
      this.content = content;
      this.verdict = verdictOf(chat.ledger.checkResults, named, content);
      this.changed.notify();
      return { content, named };
    });
  }
}
