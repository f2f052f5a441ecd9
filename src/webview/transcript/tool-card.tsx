import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ToolItem } from '../../chat/transcript';
import type { ApprovalPrompt } from '../../policy/approver';
import { plural } from '../../util/text';
import { Icon, LinkButton } from '../controls';
import { post } from '../host';
import { Output } from '../output';
import type { ReviewView } from '../protocol';
import { PastEdit } from '../review/past-edit';
import { PendingEdit } from '../review/review-card';
import { Approval } from './approval-card';
import { CommandChanges } from './command-changes';

const STATUS: Record<ToolItem['status'] | 'waiting' | 'held', [icon: string, label: string]> = {
  running: ['loading', 'Running'],
  held: ['ellipsis', 'After the review'],
  waiting: ['circle-large', 'Waiting for you'],
  ok: ['check', 'Done'],
  failed: ['error', 'Failed'],
  invalid: ['error', 'Invalid call'],
  refused: ['circle-slash', 'Refused'],
  stopped: ['debug-stop', 'Stopped'],
};

interface ToolCardProps {
  item: ToolItem;
  isLive: boolean;
  /** An earlier call of the same reply waits for the user. */
  isHeld: boolean;
  review: ReviewView | undefined;
  approval: ApprovalPrompt | undefined;
  checks: string[];
}

export function ToolCard({
  item,
  isLive,
  isHeld,
  review,
  approval,
  checks,
}: ToolCardProps): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { outputFile } = item;
  const isWaiting = Boolean(review ?? approval);
  const status = item.status === 'running' && !isLive ? 'stopped' : item.status;
  const [icon, label] =
    STATUS[isWaiting ? 'waiting' : isHeld && status === 'running' ? 'held' : status];
  const output = item.isCheck && status !== 'running' ? undefined : item.output;
  const hasBody = isWaiting || item.proposal || item.changed || output;
  const explainsItself =
    item.proposal || item.output || (status === 'ok' && !item.isQuestion) || status === 'running';
  const isEditOnly = item.proposal && !review && item.exitCode === undefined && !output;
  // A large draft has hundreds of these cards, and each tick brings a new state.
  const edit = useMemo(
    () => <PastEdit item={item} title={item.title} canRevert={!isLive} />,
    [item, isLive],
  );
  if (isEditOnly) return edit;
  return (
    <div class={`tool ${hasBody ? 'card' : ''} ${isWaiting ? 'waiting' : status}`}>
      <button
        type="button"
        class="tool-title"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <Icon name={item.icon} />
        <span class={isOpen ? 'grow' : 'grow clipped'}>{item.title}</span>
        <Icon name={icon} label={label} />
      </button>
      {!explainsItself && !isOpen && item.detail && (
        <p class="muted why">{item.detail.split('\n')[0]}</p>
      )}
      {isOpen ? item.detail && <Output text={item.detail} /> : output && <Output text={output} />}
      {outputFile && item.output && (output || isOpen) && (
        <div class="card-footer">
          <span class="grow">
            {item.exitCode === null ? 'Ended early' : `Exit code ${item.exitCode}`}
          </span>
          <LinkButton
            label="Full output"
            onClick={() => post('openOutput', { file: outputFile })}
          />
        </div>
      )}
      <CommandChanges item={item} canRevert={!isLive} />
      {approval && <Approval request={approval} />}
      {review ? (
        <PendingEdit key={review.key} review={review} checks={checks} />
      ) : (
        item.proposal && (
          <PastEdit
            item={item}
            title={plural(item.proposal.files.length, 'file')}
            canRevert={false}
          />
        )
      )}
    </div>
  );
}
