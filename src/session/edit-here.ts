import type { Assignment } from '../agent/turn';
import type { Attachment } from '../chat/attachment';
import type { Chat } from '../chat/chat';
import type { UserMessage } from '../chat/events';
import { type Lines, markOf } from '../chat/seen';
import { linesLabel, mentionableFiles } from '../host/mentions';
import { Boundary } from '../policy/boundary';
import { bareLines } from '../text/lines';
import { Problem } from '../util/errors';
import { contentHash, type Workspace } from '../workspace/workspace';

const EDIT_HERE =
  'Change the selected lines as the user asks. You have them below, with what surrounds them. ' +
  'If that is enough, make the edit in this reply, with no other call and no explanation. The request:';

const MAX_SELECTION_CHARS = 40_000;
const SURROUNDING_CHARS = 6000;

/** Whether the model's last edit has had a plain yes or no. */
export function isAnswered({ events }: Chat): boolean {
  const last = events.findLast(({ type }) => type === 'settled' || type === 'reply');
  return last?.type === 'settled' && !last.message;
}

/** The user's plain yes or no ends this assignment, so the model is not asked again. */
export const ONE_EDIT: Assignment = {
  name: 'edit-here',
  readOnly: false,
  tools: [],
  isDone: (results, chat) =>
    isAnswered(chat) && results.every(({ status }) => status === 'ok' || status === 'refused'),
};

/** How many of these lines, from the first, fit beside the selection. */
function fitting(lines: string[]): number {
  let chars = 0;
  const beyond = lines.findIndex((line) => {
    chars += line.length + 1;
    return chars > SURROUNDING_CHARS;
  });
  return beyond === -1 ? lines.length : beyond;
}

/**
 * Attaches the lines from `first` to `last`, counted from 1, and their surroundings, which then
 * count as read.
 */
export async function selectionIn(
  workspace: Workspace,
  path: string,
  [first, last]: [number, number],
): Promise<Attachment[]> {
  const boundary = await Boundary.load(workspace, true);
  const file = await mentionableFiles(workspace, boundary).openExisting(path, 'change');
  const lines = bareLines(file.text);
  const selected = lines.slice(first - 1, last).join('\n');
  if (selected.length > MAX_SELECTION_CHARS) {
    throw new Problem('That is over 40,000 characters. Select less, or ask in the chat.');
  }
  const start = Math.min(lines.length, first - 1) - fitting(lines.slice(0, first - 1).reverse());
  const end = Math.min(lines.length, last + fitting(lines.slice(last)));
  const unseen = (
    [
      [0, start],
      [end, lines.length],
    ] as Lines[]
  ).filter(([from, to]) => from < to);
  return [
    {
      label: unseen.length > 0 ? `${path}:${start + 1}-${end}` : path,
      text: lines.slice(start, end).join('\n'),
      seen: { [file.path]: markOf(contentHash(file.state), unseen) },
    },
    { label: `Selected: ${linesLabel(path, [first, last])}`, text: selected },
  ];
}

/** Builds the message to send with the assignment `ONE_EDIT`. */
export function editMessage(text: string, selection: Attachment[]): UserMessage {
  return { text, expanded: `${EDIT_HERE}\n${text}`, attachments: selection };
}
