import { clipMiddle } from '../util/text';
import {
  CHECK_TOOL,
  type ChatEvent,
  type EventOf,
  type Finding,
  type FindingEnd,
  type LiveEvent,
} from './events';
import { type Fate, fatesOf } from './fates';
import { Ledger } from './ledger';
import type { TurnSummary } from './turn-summary';

export interface ToolItem {
  kind: 'tool';
  id: string;
  title: string;
  icon: string;
  status: 'running' | EventOf<'result'>['status'];
  /** Redline runs this call as a check, and the verdict reports its output. */
  isCheck?: boolean;
  /** The call only reads, and may fold into one line with its neighbours. */
  onlyLooks?: boolean;
  /** The call's result is the user's answer. */
  isQuestion?: boolean;
  /** The call's edit is shown on the card of the reply's first edit. */
  isJoined?: boolean;
  /** What the card shows when it is unfolded. */
  detail: string;
  /** A command's output, which is always shown. */
  output?: string;
  outputFile?: string;
  exitCode?: number | null;
  proposal?: Pick<EventOf<'proposal'>, 'files' | 'warnings' | 'drafted'>;
  /** What a command did to the real files. */
  changed?: { paths: string[]; alsoSaved: string[]; uncovered: string[]; beyondRewind?: string };
  /** This is the `seq` of the checkpoint that reverts the call. */
  checkpoint?: number;
  settled?: Pick<EventOf<'settled'>, 'outcome' | 'decisions' | 'message'>;
  /** These are the fates of the files that the call proposed or changed, in their order. */
  fates?: (Fate | undefined)[];
}

export type Item =
  | { kind: 'user'; seq: number; text: string; attachments: string[] }
  | { kind: 'reply'; text: string; reasoning: string }
  | ToolItem
  | ({ kind: 'notice' } & Pick<EventOf<'notice'>, 'text' | 'offer'>)
  | { kind: 'finding'; seq: number; finding: Finding; closed?: FindingEnd }
  | { kind: 'rewind'; seq: number; label: string; undone: boolean }
  | ({ kind: 'end'; summary: TurnSummary } & Pick<EventOf<'end'>, 'outcome' | 'message' | 'fault'>);

const MAX_DETAIL_CHARS = 4000;

/** The chat as a person reads it. `apply` returns the indexes of the items that it changed. */
export class Transcript {
  readonly items: Item[] = [];
  private readonly ledger = new Ledger();
  private readonly cards = new Map<string, number>();
  private streaming: number | undefined;

  /** The cards of the edits in the draft, and in the one that was rejected last. */
  private drafted: number[] = [];
  private rejected: number[] = [];
  /** This keeps the cards of each rejected draft, by the event that can bring the draft back. */
  private readonly rejections = new Map<number, number[]>();
  private readonly changed = new Set<number>();

  /** `takenBack` has the files of each checkpoint that have been reverted since. */
  constructor(
    events: ChatEvent[],
    private readonly takenBack = new Map<number, string[]>(),
  ) {
    for (const event of events) this.apply(event);
  }

  apply(event: ChatEvent | LiveEvent): number[] {
    if ('seq' in event) this.ledger.apply(event);
    this.changed.clear();
    const index = this.fold(event);
    return [...(index === undefined ? this.changed : this.changed.add(index))];
  }

  private fold(event: ChatEvent | LiveEvent): number | undefined {
    switch (event.type) {
      case 'user': {
        const attachments = event.attachments.map(({ label }) => label);
        return this.add({ kind: 'user', seq: event.seq, text: event.text, attachments });
      }
      case 'delta':
        return this.stream(event.channel, event.delta);
      case 'discard':
        return this.finishReply('', '');
      case 'reply':
        return this.finishReply(event.text, event.reasoning ?? '');
      case 'call': {
        const { id, title, icon } = event;
        // A call that waited through a restart is announced again.
        const known = this.items[this.cards.get(id) ?? -1];
        if (known?.kind === 'tool' && known.status === 'running') return this.cards.get(id);
        this.cards.set(id, this.items.length);
        const card: ToolItem = { kind: 'tool', id, title, icon, status: 'running', detail: '' };
        if (event.tool === CHECK_TOOL) return this.add({ ...card, isCheck: true });
        return this.add(event.affects === 'read' ? { ...card, onlyLooks: true } : card);
      }
      case 'waiting': {
        const card = this.items[this.cards.get(event.id) ?? -1];
        const asks = card?.kind === 'tool' && card.onlyLooks;
        return asks ? this.update(event.id, { onlyLooks: false, isQuestion: true }) : undefined;
      }
      case 'decision':
        // The call waited for an approval, and not for the answer to a question.
        if (event.by === 'user') return this.update(event.id, { isQuestion: undefined });
        return event.rule === 'look' ? this.update(event.id, { onlyLooks: true }) : undefined;
      case 'output':
        return this.update(event.id, { output: event.tail });
      case 'progress':
        return this.update(event.id, { output: event.text });
      case 'ran': {
        const { output, outputFile, exitCode } = event.run;
        return this.update(event.id, { output, outputFile, exitCode });
      }
      case 'delegated':
        return event.event.type === 'call'
          ? this.update(event.id, { output: event.event.title })
          : undefined;
      case 'proposal': {
        const { id, files, warnings, drafted, calls } = event;
        for (const other of calls?.slice(1) ?? []) this.update(other, { isJoined: true });
        if (calls) this.update(id, { title: `${calls.length} edits`, icon: 'diff-multiple' });
        if (drafted) this.drafted.push(this.cards.get(id) ?? -1);
        return this.update(id, { proposal: { files, warnings, drafted }, onlyLooks: false });
      }
      case 'checkpoint':
        // The card stays torn only if the process dies before the write is settled.
        return this.update(event.id, { settled: { outcome: 'torn' }, checkpoint: event.seq });
      case 'changed': {
        const pathsOf = (isSaved: boolean): string[] =>
          event.files
            .filter(({ contested = false }) => contested === isSaved)
            .map(({ path }) => path);
        const changed = {
          paths: pathsOf(false),
          alsoSaved: pathsOf(true),
          uncovered: event.uncovered,
          ...(event.beyondRewind && { beyondRewind: event.beyondRewind }),
        };
        const reverted = this.takenBack.get(event.seq) ?? [];
        const fates = [...changed.alsoSaved, ...changed.paths].map((path) =>
          reverted.includes(path) ? 'reverted' : undefined,
        );
        return this.update(event.id, { changed, fates, checkpoint: event.seq, onlyLooks: false });
      }
      case 'settled':
        return this.settle(event);
      case 'result':
        return this.update(event.id, {
          status: event.status,
          detail: clipMiddle(event.text, MAX_DETAIL_CHARS),
        });
      case 'notice':
        return this.add({ kind: 'notice', text: event.text, offer: event.offer });
      case 'compaction': {
        const what =
          event.summary === undefined ? 'shortened old tool output' : 'summarised earlier steps';
        return this.add({ kind: 'notice', text: `Context compacted: ${what}.` });
      }
      case 'finding':
        return this.add({ kind: 'finding', seq: event.seq, finding: event.finding });
      case 'finding-closed': {
        const index = this.items.findIndex(
          (item) => item.kind === 'finding' && item.seq === event.finding,
        );
        return this.updateAt(index, { closed: event.as });
      }
      case 'rewind':
        if (event.draft) this.rejections.set(event.seq, this.rejected);
        return this.add({ kind: 'rewind', seq: event.seq, label: event.label, undone: false });
      case 'undo':
        return this.markUndone(event.rewind);
      case 'end': {
        const { outcome, message, fault } = event;
        return this.add({
          kind: 'end',
          outcome,
          message,
          fault,
          summary: this.ledger.turn,
        });
      }
      default:
        return undefined;
    }
  }

  private add(item: Item): number {
    return this.items.push(item) - 1;
  }

  private update(id: string, change: Partial<ToolItem>): number | undefined {
    return this.updateAt(this.cards.get(id) ?? -1, change);
  }

  private updateAt(index: number, change: Partial<Item>): number | undefined {
    const item = this.items[index];
    if (!item) return undefined;
    Object.assign(item, change);
    this.changed.add(index);
    return index;
  }

  /** While there is a draft, it alone can be settled, and so decides the edits that went into it. */
  private settle(event: EventOf<'settled'>): number | undefined {
    const { id, outcome, decisions, message } = event;
    const own = this.cards.get(id) ?? -1;
    const card = this.items[own];
    if (card?.kind !== 'tool') return undefined;
    const fates = fatesOf(
      card.proposal?.files ?? [],
      event,
      this.takenBack.get(card.checkpoint ?? -1),
    );
    if (fates.size > 0) this.rejected = this.drafted.splice(0);
    for (const index of fates.size > 0 ? [own, ...this.rejected] : []) {
      const item = this.items[index];
      const files = (item?.kind === 'tool' && item.proposal?.files) || [];
      this.updateAt(index, { fates: files.map(({ path }) => fates.get(path)) });
    }
    return this.update(id, { settled: { outcome, decisions, message } });
  }

  private stream(channel: 'text' | 'reasoning', delta: string): number {
    this.streaming ??= this.add({ kind: 'reply', text: '', reasoning: '' });
    const item = this.items[this.streaming];
    if (item?.kind === 'reply') item[channel] += delta;
    return this.streaming;
  }

  private finishReply(text: string, reasoning: string): number | undefined {
    const index = this.streaming ?? (text || reasoning ? this.items.length : undefined);
    this.streaming = undefined;
    if (index !== undefined) this.items[index] = { kind: 'reply', text, reasoning };
    return index;
  }

  private markUndone(seq: number): number | undefined {
    const index = this.items.findIndex((item) => item.kind === 'rewind' && item.seq === seq);
    const item = this.items[index];
    if (item?.kind !== 'rewind') return undefined;
    item.undone = true;
    const back = this.rejections.get(seq);
    if (back) this.drafted = [...back];
    for (const card of back ?? []) this.updateAt(card, { fates: undefined });
    return index;
  }
}
