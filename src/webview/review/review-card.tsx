import type { JSX } from 'preact';
import type { ToolItem } from '../../chat/transcript';
import { isDocument } from '../../workspace/file-kinds';
import { Button, Field, LinkButton, Warning } from '../controls';
import { post } from '../host';
import type { ReviewView } from '../protocol';
import { useUnsent } from '../unsent';
import { FileDiffView } from './file-diff';

export function ReviewFiles({
  review,
  hunkExtra,
}: {
  review: ReviewView;
  hunkExtra?(path: string, hunk: number): JSX.Element;
}): JSX.Element {
  return (
    <>
      {review.warnings.map((text) => (
        <Warning key={text} text={text} />
      ))}
      {review.files.map((diff, index) => (
        <FileDiffView
          key={diff.path}
          diff={diff}
          decisions={review.decisions[index]}
          reviewId={review.id}
          isOneOfMany={review.files.length > 1 || review.contested.length > 0}
          isContested={review.contested.includes(diff.path)}
          hunkExtra={hunkExtra && ((hunk) => hunkExtra(diff.path, hunk))}
        />
      ))}
    </>
  );
}

/** An edit that waits for the user. Nothing here takes focus, so a stray key cannot answer it. */
export function PendingEdit({
  review,
  checks,
}: {
  review: ReviewView;
  checks: string[];
}): JSX.Element {
  const [reason, setReason] = useUnsent(`reason ${review.id}`);
  const finish = (accept: boolean): void => {
    post('finishReview', { id: review.id, accept, reason: reason.trim() || undefined });
    setReason('');
  };
  const hasSelection = review.decisions.flat().some((decision) => decision !== 'rejected');
  return (
    <>
      {(checks.length > 0 || !review.files.every(({ path }) => isDocument(path))) && (
        <p class="muted padded">
          Not checked yet
          {checks.length > 0 && ` · ${checks.join(', ')} will run when the agent finishes`}
        </p>
      )}
      <ReviewFiles review={review} />
      <div class="actions">
        <Button primary label="Accept" disabled={!hasSelection} onClick={() => finish(true)} />
        <Button label="Reject" onClick={() => finish(false)} />
        <Field label="Reason (optional)" value={reason} onInput={setReason} />
      </div>
    </>
  );
}

const WRITTEN = ['accepted', 'partial', 'torn'];
const OUTCOMES = {
  accepted: 'Accepted',
  partial: 'Partly accepted',
  rejected: 'Rejected',
  unwritten: 'Not written',
  torn: 'Partly written',
};

export function PastEdit({
  item,
  canRevert,
}: {
  item: ToolItem;
  canRevert: boolean;
}): JSX.Element | null {
  const { proposal, settled, checkpoint: seq } = item;
  if (!proposal) return null;
  const outcome = settled ? OUTCOMES[settled.outcome] : proposal.drafted && 'In the draft';
  return (
    <>
      {proposal.warnings.map((text) => (
        <Warning key={text} text={text} />
      ))}
      {proposal.files.map((diff, index) => (
        <FileDiffView key={diff.path} diff={diff} decisions={settled?.decisions?.[index]} />
      ))}
      {outcome && (
        <div class="card-footer">
          <span class="grow">{[outcome, settled?.message].filter(Boolean).join(': ')}</span>
          {canRevert && seq !== undefined && WRITTEN.includes(settled?.outcome ?? '') && (
            <LinkButton label="Revert" onClick={() => post('revertEdit', { seq })} />
          )}
        </div>
      )}
    </>
  );
}
