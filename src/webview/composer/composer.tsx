import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton, isPlainEnter } from '../controls';
import { listen, post, takeOldText } from '../host';
import type { Suggestion, ViewState } from '../protocol';
import { useUnsent } from '../unsent';
import { attachPasted, useDrop } from './drop';
import { useSuggestions, wordToComplete } from './suggestions';

function Attachments({ labels }: { labels: string[] }): JSX.Element {
  return (
    <div class="chips">
      {labels.map((label, index) => (
        <span key={label} class="chip">
          <span class="clipped" title={label}>
            {label}
          </span>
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

/** Arrow keys walk through the sent messages, while the box is empty or shows one of them. */
function recalled(
  event: KeyboardEvent,
  box: HTMLTextAreaElement,
  sent: string[],
): string | undefined {
  const { value, selectionStart } = box;
  const position = value === '' ? sent.length : sent.lastIndexOf(value);
  if (position === -1 || event.isComposing) return undefined;
  if (event.key === 'ArrowUp' && !value.slice(0, selectionStart).includes('\n')) {
    return sent[position - 1];
  }
  return event.key === 'ArrowDown' && !value.slice(selectionStart).includes('\n')
    ? (sent[position + 1] ?? '')
    : undefined;
}

export function Composer({ state, sent }: { state: ViewState; sent: string[] }): JSX.Element {
  const [text, setText] = useUnsent('message');
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const old = takeOldText();
    if (old) setText(old);
    if (document.hasFocus()) box.current?.focus();
    return listen((message) => {
      const typed = `${box.current?.value}\n\n`;
      if (message.type === 'takeBack' && typed.startsWith(`${message.text}\n\n`))
        setText(typed.slice(message.text.length + 2, -2));
      if (message.type !== 'compose') return;
      if (message.text) setText([message.text, box.current?.value].filter(Boolean).join('\n\n'));
      box.current?.focus();
    });
  }, []);

  // When an answered card takes its buttons away, the focus must not be lost.
  useEffect(() => {
    const isNowhere = document.hasFocus() && document.activeElement === document.body;
    if (isNowhere && getSelection()?.isCollapsed) box.current?.focus();
  }, [state.approval?.id, state.question?.id, state.review?.id, state.draft?.id, state.running]);

  const isDropping = useDrop();
  const cursor = box.current?.selectionStart ?? 0;
  const word = wordToComplete(text.slice(0, cursor));
  const suggestions = useSuggestions(word, ({ label, mention }: Suggestion) => {
    if (mention) post('mention', mention);
    setText(`${text.slice(0, cursor - (word?.length ?? 0))}${label} ${text.slice(cursor)}`);
  });

  const submit = (name: 'send' | 'sendToBackground' | 'sendAsAttempts'): void => {
    const typed = box.current?.value.trim();
    if (!typed) return;
    post(name, { text: typed });
    setText('');
  };
  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void => {
    if (!suggestions.handleKey(event)) {
      const earlier = recalled(event, event.currentTarget, sent);
      if (earlier !== undefined) setText(earlier);
      else if (isPlainEnter(event)) submit('send');
      else return;
    }
    event.preventDefault();
  };

  return (
    <div class={isDropping ? 'composer dropping' : 'composer'}>
      {suggestions.list}
      {state.attachments.length > 0 && <Attachments labels={state.attachments} />}
      <textarea
        ref={box}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={suggestions.activeId && 'suggestions'}
        aria-activedescendant={suggestions.activeId}
        placeholder={
          state.question
            ? 'Answer the question…'
            : state.running
              ? 'Steer the agent…'
              : 'Ask for a change. @ adds context, / runs a command.'
        }
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onPaste={attachPasted}
      />
      <div class="toolbar">
        <button
          type="button"
          class="quiet clipped"
          title="Choose model"
          onClick={() => post('openSetup', { atCurrentServer: true })}
        >
          {state.model ?? 'Choose a model'}
        </button>
        <span class="grow" />
        {state.running && (
          <IconButton icon="stop-circle" label="Stop" onClick={() => post('stop', {})} />
        )}
        {!state.running && (
          <IconButton
            icon="git-compare"
            label="Run several attempts"
            disabled={!text.trim()}
            onClick={() => submit('sendAsAttempts')}
          />
        )}
        <IconButton
          icon="multiple-windows"
          label="Run in background"
          disabled={!text.trim()}
          onClick={() => submit('sendToBackground')}
        />
        <IconButton
          icon="send"
          label="Send"
          disabled={!text.trim()}
          onClick={() => submit('send')}
        />
      </div>
    </div>
  );
}
