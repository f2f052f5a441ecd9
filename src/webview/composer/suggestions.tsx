import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Icon, isPlainEnter } from '../controls';
import { listen, post } from '../host';
import type { Suggestion } from '../protocol';

const TYPING_PAUSE_MS = 60;

export interface Suggestions {
  list: JSX.Element | null;
  activeId: string | undefined;
  /** Returns true if the list used the key. */
  handleKey(event: KeyboardEvent): boolean;
}

/** The `@` word or leading `/` word that ends at the cursor. */
export function wordToComplete(beforeCursor: string): string | undefined {
  return /(?<=^|\s)@\S{0,100}$|^\/[\w.-]{0,100}$/.exec(beforeCursor)?.[0];
}

export function useSuggestions(
  word: string | undefined,
  choose: (suggestion: Suggestion) => void,
): Suggestions {
  const [found, setFound] = useState({ word: '', suggestions: [] as Suggestion[], active: 0 });
  useEffect(() => {
    if (!word) return;
    const timer = setTimeout(() => post('suggest', { word }), TYPING_PAUSE_MS);
    const stop = listen((message) => {
      if (message.type === 'suggestions' && message.word === word) {
        setFound({ ...message, active: 0 });
      }
    });
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [word]);

  const shown = found.word === word ? found.suggestions : [];
  const active = shown[found.active];
  const handleKey = (event: KeyboardEvent): boolean => {
    const step = { ArrowDown: 1, ArrowUp: shown.length - 1 }[event.key];
    const isComplete = active?.label === word;
    if (!active || event.isComposing) return false;
    if (step !== undefined) setFound({ ...found, active: (found.active + step) % shown.length });
    else if (event.key === 'Escape') setFound({ ...found, suggestions: [] });
    else if (event.key === 'Tab' || (isPlainEnter(event) && !isComplete)) choose(active);
    else return false;
    return true;
  };

  const list = active ? (
    <div class="suggestions" id="suggestions" role="listbox" aria-label="Suggestions">
      {shown.map((suggestion, index) => (
        <div
          key={index}
          id={`suggestion-${index}`}
          role="option"
          tabIndex={-1}
          aria-selected={suggestion === active}
          onMouseDown={(event) => {
            event.preventDefault();
            choose(suggestion);
          }}
        >
          <Icon name={suggestion.icon} />
          <span class="clipped name">{suggestion.label}</span>
          <span class="grow clipped detail">{suggestion.detail}</span>
        </div>
      ))}
    </div>
  ) : null;
  return { list, handleKey, activeId: active && `suggestion-${found.active}` };
}
