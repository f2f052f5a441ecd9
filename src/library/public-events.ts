import type { Ending } from '../agent/loop';
import { diffText } from '../changes/diff-text';
import { answerIn } from '../chat/answer';
import type { Chat } from '../chat/chat';
import { type ChatEvent, TRIAL_ID } from '../chat/events';
import { verificationOf } from '../chat/turn-summary';
import type { Usage as ModelUsage } from '../model/model';
import { redact } from '../util/secrets/redact';
import type { AgentEvent, RunResult, Usage } from './types';

function publicUsage({ input, output, cached, cost }: ModelUsage): Usage {
  return { inputTokens: input, outputTokens: output, cachedTokens: cached, cost };
}

function toPublic(event: ChatEvent, chat: Chat): AgentEvent[] {
  switch (event.type) {
    case 'reply':
      return [
        { type: 'reply', text: event.text, usage: event.usage && publicUsage(event.usage) },
        ...event.calls.map((call) => ({ type: 'tool_call' as const, ...call })),
      ];
    case 'decision':
      if (event.id.startsWith(TRIAL_ID)) return [];
      return [
        { type: 'decision', id: event.id, allowed: event.allowed, by: event.by, rule: event.rule },
      ];
    case 'proposal':
      if (event.calls) return [];
      return [{ type: 'diff', id: event.id, diff: event.files.map(diffText).join('\n') }];
    case 'settled':
      return (event.calls ?? [{ id: event.id, paths: event.written }]).flatMap(({ id, paths }) => {
        const files = paths.filter((path) => event.written.includes(path));
        return files.length > 0 ? [{ type: 'applied' as const, id, files }] : [];
      });
    case 'result':
      return [{ type: 'tool_result', id: event.id, status: event.status, text: event.text }];
    case 'finding':
      return [{ type: 'finding', finding: event.finding }];
    case 'notice':
      return [{ type: 'notice', text: event.text }];
    case 'changed':
      return event.beyondRewind ? [{ type: 'notice', text: event.beyondRewind }] : [];
    case 'compaction':
      return [{ type: 'notice', text: 'Context compacted.' }];
    case 'end':
      return [{ type: 'end', ...resultOf(chat, event) }];
    default:
      return [];
  }
}

export function resultOf(chat: Chat, { outcome, message }: Ending): RunResult {
  const { turn } = chat.ledger;
  const verification = verificationOf(turn);
  const checks = verification === 'unchanged' ? [] : turn.verdict.checks;
  return {
    outcome,
    answer: answerIn(chat.events),
    message: message && redact(message),
    changedFiles: turn.files,
    verification,
    checks: checks.map(({ command, status, reason }) => ({
      command,
      status,
      ...(reason && { reason }),
    })),
    usage: publicUsage(chat.ledger.usage),
  };
}

/**
 * Publishes a chat's events. Their format is separate from the log's, so that either can change
 * alone.
 */
export function publishEvents(chat: Chat, listener: (event: AgentEvent) => void): void {
  listener({ type: 'start', version: 1, chat: chat.id });
  chat.onLive.add((event) => {
    if (event.type !== 'delta' || event.channel !== 'text') return;
    listener({ type: 'text', delta: event.delta });
  });
  chat.onEvent.add((event) => {
    for (const published of toPublic(event, chat)) listener(published);
  });
}

/** Returns the published events of a chat that has run already, without any `text` events. */
export function eventsSoFar(chat: Chat): AgentEvent[] {
  return chat.events.flatMap((event) => toPublic(event, chat));
}
