import type { Assignment } from '../agent/turn';
import { activeEvents, type Chat } from '../chat/chat';
import { FIND_DEFECTS, reviewOf } from './defects';
import { EDIT_HERE, ONE_EDIT } from './edit-here';

/** Special work that goes on after a restart stays what it was. Its brief is in the chat already. */
export function assignmentIn(chat: Chat): Assignment | undefined {
  let [request, isOpen] = ['', false];
  for (const event of activeEvents(chat.events)) {
    if (event.type === 'user' && !isOpen) request = event.expanded ?? '';
    if (event.type === 'user' || event.type === 'end') isOpen = event.type === 'user';
  }
  if (request === FIND_DEFECTS) return reviewOf('');
  return request.startsWith(EDIT_HERE) ? ONE_EDIT : undefined;
}
