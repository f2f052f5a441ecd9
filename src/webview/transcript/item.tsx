import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Item } from '../../chat/transcript';
import { Icon, IconButton, LinkButton } from '../controls';
import { post } from '../host';
import type { ViewState } from '../protocol';
import { Markdown } from './markdown';
import { QuestionCard } from './question-card';
import { RewindCard } from './rewind-card';
import { ToolCard } from './tool-card';
import { TurnEnd } from './turn-end';

function UserMessage({
  item,
  canRewind,
}: {
  item: Extract<Item, { kind: 'user' }>;
  canRewind: boolean;
}): JSX.Element {
  return (
    <div class="user">
      {canRewind && (
        <div class="user-actions">
          <IconButton
            icon="discard"
            label="Rewind or edit this message"
            onClick={() => post('previewRewind', { seq: item.seq })}
          />
        </div>
      )}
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

const FINDING_ENDS = { sent: 'Sent to the agent', dismissed: 'Dismissed' };

function FindingCard({ seq, finding, closed }: Extract<Item, { kind: 'finding' }>): JSX.Element {
  const { path, line, severity, message } = finding;
  return (
    <div class="card">
      <div class="padded">
        <Markdown text={message} />
      </div>
      <div class="card-footer">
        <span class="grow">
          <LinkButton label={`${path}:${line}`} onClick={() => post('openFinding', { seq })} /> ·{' '}
          {severity}
        </span>
        {closed ? (
          FINDING_ENDS[closed]
        ) : (
          <LinkButton label="Fix" onClick={() => post('fixFinding', { seq })} />
        )}
      </div>
    </div>
  );
}

export function Notice({ text, offer }: { text: string; offer?: 'set-window' }): JSX.Element {
  return (
    <p class="notice">
      <Icon name="info" />
      <span>
        {text}
        {offer && (
          <>
            {' '}
            <LinkButton label="Set the window" onClick={() => post('setWindow', {})} />
          </>
        )}
      </span>
    </p>
  );
}

interface ItemProps {
  item: Item;
  state: ViewState;
  isLast: boolean;
  /** The item ends the latest turn that changed anything, and no turn is running. */
  isLatestWork: boolean;
}

export function ItemView({ item, state, isLast, isLatestWork }: ItemProps): JSX.Element | null {
  const id = item.kind === 'tool' ? item.id : undefined;
  const review = state.review?.id === id ? state.review : undefined;
  const approval = state.approval?.id === id ? state.approval : undefined;
  const rewind = item.kind === 'user' && state.rewind?.seq === item.seq ? state.rewind : undefined;
  const question = state.question?.id === id ? state.question : undefined;
  const isHeld = item.kind === 'tool' && item.status === 'running' && state.review !== undefined;
  const running = state.running || state.state === 'elsewhere';
  const now = isLatestWork ? state : undefined;
  return useMemo(() => {
    switch (item.kind) {
      case 'user':
        return (
          <>
            <UserMessage item={item} canRewind={!running} />
            {rewind && <RewindCard preview={rewind} />}
          </>
        );
      case 'rewind':
        return (
          <p class="notice">
            <Icon name="discard" />
            <span class="grow">{item.label}</span>
            {item.undone ? (
              'Undone'
            ) : (
              <LinkButton label="Undo" onClick={() => post('undoRewind', { seq: item.seq })} />
            )}
          </p>
        );
      case 'reply':
        return <Reply text={item.text} reasoning={item.reasoning} />;
      case 'tool':
        if (question) return <QuestionCard {...question} />;
        return (
          <ToolCard
            item={item}
            isLive={running}
            isHeld={isHeld}
            review={review}
            approval={approval}
            checks={state.checks}
          />
        );
      case 'finding':
        return <FindingCard {...item} />;
      case 'notice':
        return <Notice text={item.text} offer={item.offer} />;
      case 'end':
        return <TurnEnd end={item} canAct={isLast && !running} now={now} />;
    }
  }, [item, running, isLast, review, approval, question, isHeld, rewind, now]);
}
