import type { SessionUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { diffText } from '../../changes/diff-text';
import type { Affects, ChatEvent, LiveEvent } from '../../chat/events';
import { Ledger } from '../../chat/ledger';
import { describeFiles, describeTurn, judgedFiles, needsVerdict } from '../../chat/turn-summary';
import { verdictLine } from '../../checks/verdict-text';
import { clipMiddle, fenced, oneLine } from '../../util/text';
import { plainText } from './peer';

const MAX_RESULT_CHARS = 8000;
const KINDS: Record<Affects, ToolKind> = {
  read: 'read',
  change: 'edit',
  run: 'execute',
  external: 'other',
};
const KINDS_BY_ICON: Record<string, ToolKind> = { search: 'search', globe: 'fetch' };
const STEP_STATUSES = { todo: 'pending', doing: 'in_progress', done: 'completed' } as const;

type Chunk = `${'user_message' | 'agent_message' | 'agent_thought'}_chunk`;

function chunk(sessionUpdate: Chunk, text: string | undefined): SessionUpdate[] {
  return text ? [{ sessionUpdate, content: { type: 'text', text } }] : [];
}

export function remark(text: string): SessionUpdate[] {
  return chunk('agent_message_chunk', `\n\n${fenced(text)}\n\n`);
}

export function liveUpdates(event: LiveEvent): SessionUpdate[] {
  if (event.type === 'delta') {
    return chunk(
      event.channel === 'text' ? 'agent_message_chunk' : 'agent_thought_chunk',
      event.delta,
    );
  }
  if (event.type !== 'output') return [];
  return [
    { sessionUpdate: 'tool_call_update', toolCallId: event.id, content: [plainText(event.tail)] },
  ];
}

/** Turns the log's events into updates for an editor. */
export class Updates {
  private readonly ledger = new Ledger();
  /** The calls whose diff must stay on their card. */
  private readonly proposals = new Set<string>();

  /** Replays an event of a loaded chat, with its text, since that has not been streamed. */
  ofPast(event: ChatEvent): SessionUpdate[] {
    const words = [
      ...(event.type === 'user' ? chunk('user_message_chunk', event.text) : []),
      ...(event.type === 'reply' ? chunk('agent_thought_chunk', event.reasoning) : []),
      ...(event.type === 'reply' ? chunk('agent_message_chunk', event.text) : []),
    ];
    return [...words, ...this.of(event)];
  }

  of(event: ChatEvent): SessionUpdate[] {
    this.ledger.apply(event);
    switch (event.type) {
      case 'reply':
        return event.context ? [{ sessionUpdate: 'usage_update', ...event.context }] : [];
      case 'call': {
        const kind = KINDS_BY_ICON[event.icon] ?? KINDS[event.affects];
        const title = oneLine(event.title, 300);
        return [
          { sessionUpdate: 'tool_call', toolCallId: event.id, title, kind, status: 'pending' },
        ];
      }
      case 'decision':
        return event.allowed && this.ledger.callIds.has(event.id)
          ? [{ sessionUpdate: 'tool_call_update', toolCallId: event.id, status: 'in_progress' }]
          : [];
      case 'proposal': {
        this.proposals.add(event.id);
        const content = [plainText(event.files.map(diffText).join('\n'), 'diff')];
        return [{ sessionUpdate: 'tool_call_update', toolCallId: event.id, content }];
      }
      case 'result': {
        const status = event.status === 'ok' ? 'completed' : 'failed';
        const keepsDiff = this.proposals.delete(event.id) && event.status !== 'failed';
        const content = keepsDiff
          ? undefined
          : [plainText(clipMiddle(event.text, MAX_RESULT_CHARS))];
        return [{ sessionUpdate: 'tool_call_update', toolCallId: event.id, status, content }];
      }
      case 'plan': {
        const entries = event.steps.map(({ text, status }) => ({
          content: text,
          status: STEP_STATUSES[status],
          priority: 'medium' as const,
        }));
        return [{ sessionUpdate: 'plan', entries }];
      }
      case 'finding': {
        const { path, line, severity, message } = event.finding;
        return remark(`${path}:${line} (${severity}) ${message}`);
      }
      case 'notice':
        return remark(event.text);
      case 'end':
        return this.verdict(event.seq);
      default:
        return [];
    }
  }

  /** The verdict is sent as a call of its own, which the model's text cannot imitate. */
  private verdict(seq: number): SessionUpdate[] {
    const { turn } = this.ledger;
    const files = judgedFiles(turn);
    if (files.length === 0) return [];
    const title = needsVerdict(turn.verdict, files)
      ? verdictLine(turn.verdict)
      : describeFiles(turn);
    return [
      {
        sessionUpdate: 'tool_call',
        toolCallId: `redline.verdict.${seq}`,
        title: `Redline: ${oneLine(title, 300)}`,
        kind: 'other',
        status: turn.verdict.status === 'failed' ? 'failed' : 'completed',
        content: [plainText(describeTurn(turn))],
      },
    ];
  }
}
