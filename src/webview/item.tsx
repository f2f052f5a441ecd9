import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Item } from '../chat/transcript';
import { Icon } from './controls';
import { Markdown } from './markdown';
import type { ViewState } from './protocol';
import { ToolCard } from './tool-card';
import { TurnEnd } from './turn-end';

function UserMessage({ item }: { item: Extract<Item, { kind: 'user' }> }): JSX.Element {
  return (
    <div class="user">
      <div class="user-text">{item.text}</div>
      {item.attachments.length > 0 && (
        <div class="chips">
          {item.attachments.map((label) => (
            <span key={label} class="chip">
              {label}
            </span>
          ))}
        </div>
      )}
    </div>
  );
}

function Reply({ text, reasoning }: { text: string; reasoning: string }): JSX.Element {
  return (
    <>
      {reasoning && (
        <details class="reasoning">
          <summary>Reasoning</summary>
          <div>{reasoning}</div>
        </details>
      )}
      {text.trim() && <Markdown text={text} />}
    </>
  );
}

export function Notice({ text }: { text: string }): JSX.Element {
  return (
    <p class="notice">
      <Icon name="info" />
      <span>{text}</span>
    </p>
  );
}

interface ItemProps {
  item: Item;
  state: ViewState;
  isLast: boolean;
}

export function ItemView({ item, state, isLast }: ItemProps): JSX.Element | null {
  const id = item.kind === 'tool' ? item.id : undefined;
  const review = state.review?.id === id ? state.review : undefined;
  const approval = state.approval?.id === id ? state.approval : undefined;
  const { running } = state;
  return useMemo(() => {
    switch (item.kind) {
      case 'user':
        return <UserMessage item={item} />;
      case 'reply':
        return <Reply text={item.text} reasoning={item.reasoning} />;
      case 'tool':
        return <ToolCard item={item} isLive={running} review={review} approval={approval} />;
      case 'notice':
        return <Notice text={item.text} />;
      case 'end':
        return <TurnEnd end={item} canAct={isLast && !running} />;
      default:
        return null;
    }
  }, [item, running, isLast, review, approval]);
}
