import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { WHOLE_FILE } from '../../changes/comment-place';
import { plural, someOf } from '../../util/text';
import { isDocument } from '../../workspace/file-kinds';
import { Answers } from '../answers';
import { Button, Field, Icon, LinkButton, Warning } from '../controls';
import { post } from '../host';
import type { ReviewView } from '../protocol';
import { useUnsent } from '../unsent';
import { CommentBox } from './comment-box';
import { Counts } from './file-heading';
import { type FileRowProps, FileRowView } from './file-row';
import { Include } from './include';

const FIRST_WARNINGS = 4;

function warningsOf({ rows, warnings }: ReviewView): string[] {
  const contested = rows.filter((row) => row.isContested).map(({ path }) => path);
  const conflict = `Conflict: you changed these lines meanwhile, in ${someOf(contested)}. A hunk that you tick again replaces your version.`;
  return contested.length > 0 ? [conflict, ...warnings] : warnings;
}

function Warnings({ all }: { all: string[] }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll || all.length === FIRST_WARNINGS + 1 ? all : all.slice(0, FIRST_WARNINGS);
  return (
    <div class="warnings">
      {shown.map((text) => (
        <Warning key={text} text={text} />
      ))}
      {shown.length < all.length && (
        <p class="padded">
          <LinkButton label={`Show all ${all.length} warnings`} onClick={() => setShowsAll(true)} />
        </p>
      )}
    </div>
  );
}

function SinceLastLook({
  review: { id, rows, dropped },
}: {
  review: ReviewView;
}): JSX.Element | null {
  if (!dropped) return null;
  const changed = rows.filter(({ newHunks }) => newHunks).length;
  return (
    <p class="padded muted">
      {changed > 0 && (
        <LinkButton
          label={`${plural(changed, 'file')} changed since you last looked`}
          onClick={() => post('openAll', { id, sinceLastLook: true })}
        />
      )}
      {changed + dropped.length === 0 && 'Nothing has changed since you last looked.'}
      {dropped.length > 0 && ` No longer changed: ${someOf(dropped)}.`}
    </p>
  );
}

/** Up and Down go to the same control of the next row, so that Tab need not pass through them all. */
function moveAmongRows(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const kind = (event.target as HTMLElement).dataset.row;
  const all = [...event.currentTarget.querySelectorAll<HTMLElement>(`[data-row="${kind}"]`)];
  const at = all.indexOf(event.target as HTMLElement);
  const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: all.length - 1 }[event.key];
  if (!kind || to === undefined) return;
  event.preventDefault();
  all[to]?.focus();
}

/** Rows are memoised, so that a tick redraws only its own row. */
function Row(props: FileRowProps): JSX.Element {
  return useMemo(() => <FileRowView {...props} />, [JSON.stringify(props)]);
}

interface ReviewBodyProps {
  review: ReviewView;
  isBusy?: boolean;
  /** The children are shown beside Accept and Reject. */
  children?: ComponentChildren;
}

/** Shows the warnings, a row for each file, and the answer buttons, which stay in view. */
export function ReviewBody({ review, isBusy, children }: ReviewBodyProps): JSX.Element {
  const { id, key, rows, comments } = review;
  const top = useRef<HTMLDivElement>(null);
  const warnings = warningsOf(review);
  const decisions = rows.flatMap((row) => row.decisions);
  const included = rows.filter((row) => row.decisions.some((one) => one !== 'rejected'));
  const finish = (accept: boolean) => () => post('finishReview', { id, accept });
  const send = (): void => post('sendComments', { id });
  const isLong = rows.length > 1;
  // The reason for leaving a file out goes with the answer, and asks for no rework.
  const asksForRework = comments.some(({ line }) => line !== WHOLE_FILE);
  return (
    <>
      <div ref={top}>
        <Warnings all={warnings} />
        <SinceLastLook review={review} />
      </div>
      {isLong && (
        <div class="file-heading all-files">
          <Include
            label="Include all files"
            decisions={decisions}
            onChange={(decision) => post('decide', { id, decision })}
          />
          <span class="grow clipped">
            {included.length} of {rows.length} files <Counts {...review.kept} />
          </span>
          <LinkButton
            label="Open all"
            onClick={() => post('openAll', { id, sinceLastLook: false })}
          />
        </div>
      )}
      <ul class="files" aria-label="Files" onKeyDown={moveAmongRows}>
        {rows.map((row) => (
          <Row
            key={row.path}
            id={id}
            reviewKey={key}
            row={row}
            comments={comments.filter(({ path }) => path === row.path)}
          />
        ))}
      </ul>
      {comments
        .filter(({ path }) => !rows.some((row) => row.path === path))
        .map((one) => (
          <CommentBox
            key={one.field}
            comment={one}
            place={`${one.path}:${one.line}`}
            takesFocus={false}
            onSend={send}
          />
        ))}
      <Answers key={key}>
        {asksForRework && (
          <Button
            primary
            label={`Send ${plural(comments.length, 'comment')}`}
            disabled={isBusy}
            onClick={send}
          />
        )}
        <Button
          primary={!asksForRework}
          label="Accept"
          disabled={isBusy || included.length === 0}
          onClick={finish(true)}
        />
        <Button label="Reject" disabled={isBusy} onClick={finish(false)} />
        {isLong && warnings.length > 0 && (
          <button
            type="button"
            class="link to-warnings"
            aria-label={`Show ${plural(warnings.length, 'warning')}`}
            title={warnings.join('\n')}
            onClick={() => top.current?.scrollIntoView({ block: 'center' })}
          >
            <Icon name="warning" /> {warnings.length}
          </button>
        )}
        {children}
      </Answers>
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
  const [reason, setReason] = useUnsent(`reason ${review.key}`);
  // Once the user has decided on any part, no key may undo that.
  const hasDecisions = review.rows.some(({ decisions }) =>
    decisions.some((one) => one !== 'pending'),
  );
  const reject = (): unknown =>
    reason.trim() && !hasDecisions && post('finishReview', { id: review.id, accept: false });
  return (
    <>
      {(checks.length > 0 || !review.rows.every(({ path }) => isDocument(path))) && (
        <p class="muted padded">
          Not checked yet
          {checks.length > 0 && ` · ${checks.join(', ')} will run when the agent finishes`}
        </p>
      )}
      <ReviewBody review={review}>
        <Field
          label="Reason (optional)"
          placeholder={hasDecisions ? 'Reason' : 'Reason; Enter rejects'}
          value={reason}
          onInput={setReason}
          onEnter={reject}
        />
        {hasDecisions && reason.trim() && (
          <p class="muted hint">Your reason goes with Accept or Reject.</p>
        )}
      </ReviewBody>
    </>
  );
}
