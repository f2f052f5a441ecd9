import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { IconButton, isPlainEnter } from './controls';
import { listen, post, unsent } from './host';
import type { ViewState } from './protocol';

function Attachments({ labels }: { labels: string[] }): JSX.Element {
  return (
    <div class="chips">
      {labels.map((label, index) => (
        <span key={label} class="chip">
          <span class="clipped">{label}</span>
          <IconButton
            icon="close"
            label={`Remove ${label}`}
            onClick={() => post('detach', { index })}
          />
        </span>
      ))}
    </div>
  );
}

export function Composer({ state }: { state: ViewState }): JSX.Element {
  const [text, setText] = useState(unsent.load);
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => unsent.save(text), [text]);
  useLayoutEffect(() => {
    if (document.hasFocus()) box.current?.focus();
    return listen((message) => {
      if (message.type !== 'compose') return;
      if (message.text !== undefined) setText(message.text);
      box.current?.focus();
    });
  }, []);

  const send = (): void => {
    const typed = box.current?.value.trim();
    if (!typed) return;
    post('send', { text: typed });
    setText('');
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!isPlainEnter(event)) return;
    event.preventDefault();
    send();
  };

  return (
    <div class="composer">
      {state.attachments.length > 0 && <Attachments labels={state.attachments} />}
      <textarea
        ref={box}
        aria-label="Message"
        placeholder={state.running ? 'Steer the agent…' : 'Ask for a change…'}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="toolbar">
        <button
          type="button"
          class="quiet clipped"
          title="Choose model"
          onClick={() => post('openSetup', { atCurrentServer: true })}
        >
          {state.model}
        </button>
        <span class="grow" />
        {state.running && (
          <IconButton icon="stop-circle" label="Stop" onClick={() => post('stop', {})} />
        )}
        <IconButton icon="send" label="Send" disabled={!text.trim()} onClick={send} />
      </div>
    </div>
  );
}
