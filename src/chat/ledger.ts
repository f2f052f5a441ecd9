import type { Run } from '../exec/run';
import { addUsage, NO_USAGE, type Usage } from '../model/model';
import type { ChatEvent, EventOf, PlanStep } from './events';
import { isCheck, type TurnSummary } from './turn-summary';

/** The facts that the log establishes: what was read, changed, run, allowed and spent. */
export class Ledger {
  readonly requests: string[] = [];
  readonly callIds = new Set<string>();
  readonly changedFiles = new Set<string>();
  /** The commands since changes were last settled. */
  runs: Run[] = [];
  readonly allowedPrefixes: string[] = [];
  /** Project rules that were loaded along the way, by their file. */
  readonly rules = new Map<string, string>();
  acceptsEdits = false;
  plan: PlanStep[] = [];
  notes = '';
  usage: Usage = NO_USAGE;
  context: EventOf<'reply'>['context'];
  /** A turn has begun and not ended. With no process at work on it, it was interrupted. */
  isOpen = false;
  private readonly seen = new Map<string, Set<string>>();
  private turnFiles = new Set<string>();
  private isDrafted = false;
  private checkSinceEdit: Run | undefined;

  apply(event: ChatEvent): void {
    switch (event.type) {
      case 'user':
        if (!this.isOpen) this.turnFiles = new Set();
        this.isOpen = true;
        this.requests.push(event.expanded ?? event.text);
        for (const { seen } of event.attachments) this.see(seen);
        break;
      case 'note':
        if (event.source) this.rules.set(event.source, event.text);
        break;
      case 'reply':
        this.isOpen = true;
        this.context = event.context ?? this.context;
        for (const { id } of event.calls) this.callIds.add(id);
        this.usage = addUsage(this.usage, event.usage);
        break;
      case 'delegated':
        if (event.event.type === 'reply') this.usage = addUsage(this.usage, event.event.usage);
        break;
      case 'compaction':
        this.context = undefined;
        this.usage = addUsage(this.usage, event.usage);
        break;
      case 'result':
        this.see(event.seen);
        break;
      case 'proposal':
        this.isDrafted = event.drafted;
        if (event.drafted) this.change(event.files.map(({ path }) => path));
        break;
      case 'settled':
        this.change(event.written);
        if (event.outcome !== 'unwritten') this.runs = [];
        break;
      case 'ran':
        this.runs.push(event.run);
        if (isCheck(event.run)) this.checkSinceEdit = event.run;
        break;
      case 'grant':
        this.grant(event);
        break;
      case 'plan':
        this.plan = event.steps;
        this.notes = event.notes;
        break;
      case 'end':
        this.isOpen = false;
        break;
    }
  }

  /** Whether the model has read the file at all or, given a hash, in just this version. */
  hasSeen(path: string, hash?: string): boolean {
    const versions = this.seen.get(path);
    return versions !== undefined && (hash === undefined || versions.has(hash));
  }

  get turn(): TurnSummary {
    const changes = {
      files: [...this.turnFiles],
      ...(this.isDrafted && { drafted: this.isDrafted }),
    };
    const check = this.checkSinceEdit;
    if (changes.files.length === 0) return { ...changes, verification: 'unchanged' };
    if (!check || check.unverified) return { ...changes, verification: 'unchecked' };
    return {
      ...changes,
      verification: check.exitCode === 0 ? 'passed' : 'failed',
      check: check.command,
    };
  }

  private see(seen: Record<string, string> = {}): void {
    for (const [path, hash] of Object.entries(seen)) {
      this.seen.set(path, (this.seen.get(path) ?? new Set<string>()).add(hash));
    }
  }

  private change(paths: string[]): void {
    for (const path of paths) {
      this.changedFiles.add(path);
      this.turnFiles.add(path);
      this.checkSinceEdit = undefined;
    }
  }

  private grant({ prefix, edits }: EventOf<'grant'>): void {
    if (prefix) this.allowedPrefixes.push(prefix);
    this.acceptsEdits = edits ?? this.acceptsEdits;
  }
}
