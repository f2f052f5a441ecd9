import pLimit from 'p-limit';
import type { Chat } from '../chat/chat';
import type { TurnFacts } from '../chat/events';
import type { EditHistory } from '../checks/alterations';
import type { CheckedProject } from '../checks/candidate';
import { Candidate, editsBetween } from '../checks/candidate';
import type { NamedCheck } from '../checks/check';
import { type Verdict, verdictOf } from '../checks/verdict';
import type { Draft } from '../draft/draft';
import type { Content } from '../exec/place';
import type { Host } from '../host/host';
import { Listeners } from '../util/listeners';
import { someOf } from '../util/text';
import { traced } from '../util/trace';
import { checkpointsIn } from '../workspace/blobs';
import type { Snapshot } from '../workspace/snapshot/snapshot';
import { Snapshots } from '../workspace/snapshot/snapshots';
import { TurnStart } from './turn-start';

/** What the chat's check results say about the content as it is now. */
export class Evidence {
  readonly changed = new Listeners();
  /** The verdict is about what Accept would write or, without a draft, about the real files. */
  verdict: Verdict = { status: undefined, checks: [] };
  /** This is the hash of the content that the verdict is about, once any check has run. */
  content = '';
  /** These checks were named when the verdict was reached. */
  checks: NamedCheck[] = [];
  readonly project: CheckedProject;
  private start: TurnStart;
  private readonly serial = pLimit(1);
  /** The verdict is weighed against this snapshot, until a file may have changed. */
  private lastTaken: Snapshot | undefined;
  private draftedAtStart: string[] = [];

  constructor(
    private readonly host: Host,
    private readonly chat: Chat,
    private readonly draft: Draft,
  ) {
    const { workspace, home } = host;
    const snapshots = new Snapshots(workspace.roots, home, {
      since: () => chat.events[0]?.at ?? Date.now(),
      also: () => chat.ledger.changedFiles,
    });
    this.project = { workspace, snapshots, byproducts: new Set() };
    this.start = new TurnStart(chat, workspace, checkpointsIn(home));
    draft.changed.add(() => this.weigh().catch(traced('Weighing the evidence')));
  }

  /** Returns the named checks. An untrusted workspace has none. */
  async named(): Promise<NamedCheck[]> {
    const { trusted } = this.host.settings();
    const hasShell = this.host.workspace.roots[0]?.dir !== undefined;
    return trusted && hasShell ? ((await this.host.checks?.())?.checks ?? []) : [];
  }

  /** Call it for a new request, once the draft is loaded. */
  beginTurn(): void {
    this.start = new TurnStart(this.chat, this.host.workspace, checkpointsIn(this.host.home));
    this.draftedAtStart = this.draft.paths;
  }

  noteStart(): Promise<void> {
    return this.start.note(() => this.takeSnapshot());
  }

  /** Gives the real files with this content of the draft on top or, without any, the real files alone. */
  async candidate(drafted: Content | undefined): Promise<Candidate> {
    const { project, draft, start, chat, host } = this;
    const snapshot = await this.takeSnapshot();
    const content = new Map(drafted ?? (await this.unsavedEdits()));
    const history: EditHistory = async (now) => ({
      edits: [
        ...(await start.edits(now)),
        ...(drafted ? editsBetween(host.workspace, await draft.base(), content) : []),
      ],
      unconfirmed: [
        ...chat.ledger.checkResults.flatMap(({ altered = [] }) => altered),
        ...((await host.checks?.())?.unconfirmed ?? []),
      ],
    });
    // On the real files, only a sandbox can be to blame for a failure.
    const isSandboxed = host.settings().mode === 'restricted';
    const base = drafted ? () => draft.base() : isSandboxed ? () => start.base() : undefined;
    const parts = { snapshot, content, drafted: drafted !== undefined, base, history };
    const candidate = new Candidate(project, parts);
    if (!drafted && content.size > 0)
      candidate.doubts.push(
        `It did not see the unsaved changes in ${someOf([...content.keys()])}.`,
      );
    return candidate;
  }

  private async takeSnapshot(): Promise<Snapshot> {
    this.lastTaken = await this.project.snapshots.take();
    return this.lastTaken;
  }

  /** Reads the edits that went into a buffer with unsaved changes, and so are not on disk. */
  private async unsavedEdits(): Promise<Content> {
    const { workspace } = this.host;
    const content: Content = new Map();
    for (const path of workspace.unsaved()) {
      if (this.chat.ledger.changedFiles.has(path)) content.set(path, await workspace.read(path));
    }
    return content;
  }

  /**
   * Lists what this turn has changed. The sources are read only if that cannot be told without
   * them.
   */
  async changes(drafting: boolean): Promise<Pick<TurnFacts, 'files' | 'others'>> {
    const { start, draft } = this;
    const drafted = new Set(draft.exists ? [...draft.paths, ...this.draftedAtStart] : []);
    const files = drafting
      ? [...this.chat.ledger.turnFiles].filter((path) => drafted.has(path))
      : await start.edited();
    const others = (await start.hasSnapshot())
      ? await start.others(await this.takeSnapshot(), drafting ? [] : files)
      : [];
    return { files, others };
  }

  /** Gathers the facts for the event that ends a turn. */
  async conclude(drafting: boolean): Promise<TurnFacts> {
    // A round of checks ends with a snapshot. If nothing has happened since, that is the turn's end.
    const hasJustChecked = this.chat.events.at(-1)?.type === 'checked';
    this.lastTaken = hasJustChecked ? this.project.snapshots.latest : undefined;
    const changes = await this.changes(drafting);
    const { content, named } = await this.weigh();
    const checks = named.map(({ command, folder }) => ({ command, folder }));
    return { ...changes, drafted: drafting, content, checks };
  }

  /** Call it when a file may have changed. */
  async refresh(): Promise<void> {
    // A read that is under way began before the change, and must not be taken for a new one.
    await this.serial(async () => {
      this.lastTaken = undefined;
    });
    await this.weigh();
  }

  private weigh(): Promise<{ content: string; named: NamedCheck[] }> {
    return this.serial(async () => {
      const { draft, chat } = this;
      const named = await this.named();
      let content = '';
      // Reading the sources runs git, whose configuration can run programs.
      if (chat.ledger.checkResults.length > 0 && this.host.settings().trusted) {
        const snapshot = this.lastTaken ?? (await this.takeSnapshot());
        content = snapshot.hash(await (draft.exists ? draft.selection() : this.unsavedEdits()));
      }
      this.checks = named;
      this.content = content;
      this.verdict = verdictOf(chat.ledger.checkResults, named, content);
      this.changed.notify();
      return { content, named };
    });
  }
}
