import { clipMiddle } from '../util/text';
import { CHECK_TOOL, type ChatEvent, type EventOf, type Finding, type LiveEvent } from './events';
import { Ledger } from './ledger';
import type { TurnSummary } from './turn-summary';

export interface ToolItem {
  kind: 'tool';
  id: string;
  title: string;
  icon: string;
  status: 'running' | EventOf<'result'>['status'];
  /** Redline runs it, and the verdict tells of its output. */
  isCheck?: boolean;
  /** What the card shows when it is unfolded. */
  detail: string;
  /** A command's output, which is always shown. */
  output?: string;
  outputFile?: string;
  exitCode?: number | null;
  proposal?: Pick<EventOf<'proposal'>, 'files' | 'warnings' | 'drafted'>;
  /** What a command did to the real files. */
  changed?: { paths: string[]; alsoSaved: string[]; uncovered: string[] };
  /** The `seq` of its checkpoint, which reverts it. */
  checkpoint?: number;
  settled?: Pick<EventOf<'settled'>, 'outcome' | 'decisions' | 'message'>;
}

export type Item =
  | { kind: 'user'; seq: number; text: string; attachments: string[] }
  | { kind: 'reply'; text: string; reasoning: string }
  | ToolItem
  | ({ kind: 'notice' } & Pick<EventOf<'notice'>, 'text' | 'offer'>)
  | { kind: 'finding'; finding: Finding }
  | { kind: 'rewind'; seq: number; label: string; undone: boolean }
  | ({ kind: 'end'; summary: TurnSummary } & Pick<
      EventOf<'end'>,
      'outcome' | 'message' | 'fault' | 'offersPlan'
    >);

const MAX_DETAIL_CHARS = 4000;

/** The chat as a person reads it. `apply` returns the index of the item that it changed. */
export class Transcript {
  readonly items: Item[] = [];
  private readonly ledger = new Ledger();
  private readonly cards = new Map<string, number>();
  private streaming: number | undefined;

  constructor(events: ChatEvent[] = []) {
    for (const event of events) this.apply(event);
  }

  apply(event: ChatEvent | LiveEvent): number | undefined {
    if ('seq' in event) this.ledger.apply(event);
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
        return this.add(event.tool === CHECK_TOOL ? { ...card, isCheck: true } : card);
      }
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
        const { files, warnings, drafted } = event;
        return this.update(event.id, { proposal: { files, warnings, drafted } });
      }
      case 'checkpoint':
        // It stays this way only if the process dies before the write is settled.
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
        };
        return this.update(event.id, { changed, checkpoint: event.seq });
      }
      case 'settled': {
        const { outcome, decisions, message } = event;
        return this.update(event.id, { settled: { outcome, decisions, message } });
      }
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
        return this.add({ kind: 'finding', finding: event.finding });
      case 'rewind':
        return this.add({ kind: 'rewind', seq: event.seq, label: event.label, undone: false });
      case 'undo':
        return this.markUndone(event.rewind);
      case 'end': {
        const { outcome, message, fault, offersPlan } = event;
        return this.add({
          kind: 'end',
          outcome,
          message,
          fault,
          offersPlan,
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
    const index = this.cards.get(id);
    const item = this.items[index ?? -1];
    if (item) Object.assign(item, change);
    return index;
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
    return index;
  }
}
