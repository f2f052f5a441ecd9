import type { Assignment } from '../agent/turn';
import { activeEvents, type Chat } from '../chat/chat';
import { reviewOf } from './defects';
import { ONE_EDIT } from './edit-here';

/** Special work that goes on after a restart stays what it was. Its brief is in the chat already. */
export function assignmentIn(chat: Chat): Assignment | undefined {
  let name: Assignment['name'] | undefined;
  let isOpen = false;
  for (const event of activeEvents(chat.events)) {
    if (event.type === 'user' && !isOpen) name = event.assignment;
    if (event.type === 'user' || event.type === 'end') isOpen = event.type === 'user';
  }
  return [reviewOf(''), ONE_EDIT].find((assignment) => assignment.name === name);
}
