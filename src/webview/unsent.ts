import { createContext } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { post } from './host';
import type { ViewState } from './protocol';

type KeptText = Pick<ViewState, 'chatId' | 'unsent'>;

export const UnsentContext = createContext<KeptText>({ chatId: '', unsent: {} });

type SetText = (text: string) => void;

/**
 * Holds the text of a field, which the host keeps with the chat until it is sent. `show` sets the
 * text without telling the host.
 */
export function useUnsent(field: string): [text: string, type: SetText, show: SetText] {
  const { chatId, unsent } = useContext(UnsentContext);
  const [text, setText] = useState(unsent[field] ?? '');
  return [
    text,
    (next) => {
      setText(next);
      // The host does not echo keys, and the field may be shown anew before its next state.
      unsent[field] = next;
      post('typed', { chatId, field, text: next });
    },
    setText,
  ];
}
