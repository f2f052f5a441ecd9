import { diffText } from '../changes/diff-text';
import { plainOutput } from '../exec/process/output';
import { fenced, joinLines, oneLine } from '../util/text';
import { activeEvents } from './chat';
import type { ChatEvent } from './events';
import { titleOf } from './store';
import { type Item, Transcript } from './transcript';
import { describeTurn } from './turn-summary';

function sectionOf(item: Item): string {
  switch (item.kind) {
    case 'user':
      return `## You\n\n${joinLines(item.text, ...item.attachments.map((label) => `- Attached: ${label}`))}\n\n## Redline`;
    case 'reply':
      return item.text;
    case 'tool':
      if (item.isJoined) return '';
      return joinLines(
        `- ${oneLine(item.title, 200)} (${item.settled?.outcome ?? item.status})`,
        item.output && `\n${fenced(plainOutput(item.output).trimEnd())}`,
        item.proposal && `\n${fenced(item.proposal.files.map(diffText).join('\n'), 'diff')}`,
      );
    case 'notice':
      return `> ${item.text}`;
    case 'rewind':
      return item.undone ? '' : `> ${item.label}`;
    case 'finding':
      return `- **${item.finding.severity}** ${item.finding.path}:${item.finding.line}: ${item.finding.message}`;
    case 'end':
      return joinLines(item.message, describeTurn(item.summary)).replace(/^/gm, '> ');
  }
}

export function chatMarkdown(events: ChatEvent[]): string {
  const sections = new Transcript(activeEvents(events)).items.map(sectionOf);
  return `${[`# ${titleOf(events)}`, ...sections].filter(Boolean).join('\n\n')}\n`;
}
