import { useEffect, useLayoutEffect, useReducer } from 'preact/hooks';
import type { Item } from '../chat/transcript';
import { listen, post } from './host';
import type { ToView, ViewState } from './protocol';

export interface Store {
  state: ViewState | undefined;
  /** A window onto the chat, by each item's index in the whole. */
  items: Map<number, Item>;
}

const MAX_RENDERED_ITEMS = 300;

function reduce(store: Store, message: ToView): Store {
  if (message.type === 'state') return { ...store, state: message.state };
  if (message.type !== 'items') return store;

  const items = new Map(message.reset ? [] : store.items);
  const last = Math.max(-1, ...items.keys());
  for (const change of message.changes) {
    const old = items.get(change.index);
    if ('item' in change) {
      items.set(change.index, change.item);
    } else if (old?.kind === 'reply') {
      items.set(change.index, { ...old, [change.channel]: old[change.channel] + change.delta });
    }
  }
  const newest = Math.max(-1, ...items.keys());
  for (const index of items.keys()) {
    if (newest > last && index <= newest - MAX_RENDERED_ITEMS) items.delete(index);
  }
  return { ...store, items };
}

/** The page holds nothing of its own: the host can rebuild it at any time. */
export function useStore(): Store {
  const [store, dispatch] = useReducer(reduce, { state: undefined, items: new Map() });
  useLayoutEffect(() => listen(dispatch), []);
  useEffect(() => post('ready', {}), []);
  return store;
}
