import { diffHeading } from '../changes/diff-text';
import { titleOf } from '../checks/check';
import { plainOutput } from '../exec/process/output';
import { proofText } from '../proof/proof-text';
import { joinLines } from '../util/text';
import type { ChatEvent, EventBody } from './events';

function describe(event: EventBody): string | undefined {
  switch (event.type) {
    case 'user':
      return joinLines(
        'USER',
        event.text,
        ...event.attachments.map(({ label }) => `attached ${label}`),
      );
    case 'reply':
      return joinLines(
        `MODEL ${event.model}`,
        event.text,
        ...event.calls.map((call) => `call ${call.id}: ${call.name} ${call.arguments}`),
      );
    case 'decision':
      return joinLines(
        `${event.allowed ? 'ALLOWED' : 'REFUSED'} ${event.id} by ${event.by}, rule "${event.rule}"`,
        event.reason,
      );
    case 'result':
      return joinLines(`RESULT ${event.id}: ${event.status}`, event.text);
    case 'delegated': {
      const inner = describe(event.event);
      return inner && `SUB-AGENT of ${event.id}: ${inner}`;
    }
    case 'proposal':
      return joinLines(`PROPOSED ${event.id}`, ...event.files.map(diffHeading), ...event.warnings);
    case 'settled':
      return joinLines(
        `SETTLED ${event.id}: ${event.outcome}`,
        ...event.written.map((path) => `wrote ${path}`),
        event.message,
      );
    case 'ran':
      return `RAN ${event.id}, exit code ${event.run.exitCode ?? 'none'}\n${event.run.command}`;
    case 'checked': {
      const { outcome, source, content, doubts } = event.result;
      return joinLines(
        `CHECKED ${content} by ${source}: ${outcome}`,
        titleOf(event.result),
        ...doubts,
      );
    }
    case 'confirmed':
      return joinLines('CONFIRMED the checks', ...event.parts.map(({ path }) => `as in ${path}`));
    case 'proved':
      return `PROVED ${event.proof.content} in ${event.proof.runs} runs\n${proofText(event.proof)}`;
    case 'grant':
      return event.prefix
        ? `GRANTED commands that start with: ${event.prefix}`
        : `AUTO-ACCEPT ${event.edits ? 'on' : 'off'}`;
    case 'note':
    case 'notice':
      return `${event.type.toUpperCase()}\n${event.text}`;
    case 'rewind':
      return `REWIND\n${event.label}`;
    case 'undo':
    case 'compaction':
      return event.type.toUpperCase();
    case 'end':
      return joinLines(`END ${event.outcome}`, event.message);
    default:
      return undefined;
  }
}

/**
 * Renders the whole log, rewound parts too. Content is indented, so that it cannot pose as an
 * entry.
 */
export function auditText(events: ChatEvent[]): string {
  const entries = events.flatMap((event) => {
    const text = describe(event);
    return text
      ? `${new Date(event.at).toISOString()} ${plainOutput(text).replace(/\r\n?|\n/g, '\n    ')}\n`
      : [];
  });
  return entries.join('') || 'This chat has no events yet.\n';
}
