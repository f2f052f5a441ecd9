import { useEffect, useState } from 'preact/hooks';
import { Listeners } from '../util/listeners';
import { listen, post } from './host';

/** Whether each name opens a file, as the host last said. */
const opens = new Map<string, boolean>();
const asked = new Set<string>();
const changed = new Listeners();
let due: string[] = [];
let filesAt = '';

listen((message) => {
  if (message.type === 'links') {
    for (const [name, isFound] of message.found) opens.set(name, isFound);
    changed.notify();
  } else if (message.type === 'state') {
    // Files come and go with turns and reviews.
    const { chatId, running, review, draft } = message.state;
    const now = [chatId, running, review?.key, draft?.key].join();
    if (now === filesAt) return;
    filesAt = now;
    asked.clear();
    changed.notify();
  }
});

function ask(name: string): void {
  if (asked.has(name)) return;
  asked.add(name);
  if (due.push(name) > 1) return;
  setTimeout(() => {
    post('findLinks', { names: due });
    due = [];
  });
}

export function useOpens(name: string): boolean {
  const [isFound, setFound] = useState(opens.get(name) ?? false);
  useEffect(() => {
    const follow = (): void => {
      setFound(opens.get(name) ?? false);
      ask(name);
    };
    follow();
    return changed.add(follow);
  }, [name]);
  return isFound;
}
