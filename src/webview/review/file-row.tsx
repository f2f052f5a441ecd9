import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { commentField, WHOLE_FILE } from '../../changes/comment-place';
import type { Comment } from '../../changes/comments';
import { Icon, IconButton, LinkButton } from '../controls';
import { post } from '../host';
import type { FileRow } from '../protocol';
import { CommentBox } from './comment-box';
import { FileNotes, FileTitle, HiddenLines } from './file-heading';
import { type HunkLine, HunkLines, linesOf } from './hunk';
import { Include } from './include';
import { MarkIcon, MarkLine } from './proof';

export interface FileRowProps {
  id: string;
  reviewKey: string;
  row: FileRow;
  comments: Comment[];
}

const isAt = (a: Pick<Comment, 'side' | 'line'>, b: Pick<Comment, 'side' | 'line'>): boolean =>
  a.side === b.side && a.line === b.line;

function Marks({ row }: { row: FileRow }): JSX.Element {
  const isAccepted = row.decisions.every((decision) => decision === 'accepted');
  return (
    <>
      <MarkIcon
        marks={[...row.hunkMarks.map(([, mark]) => mark), ...(row.testMark ? [row.testMark] : [])]}
      />
      {row.isContested && <Icon name="git-merge" label="Conflict" />}
      {row.isWarned && <Icon name="warning" label="Has a warning" />}
      {row.isGenerated && <Icon name="gear" label="Generated" />}
      {row.newHunks && <Icon name="circle-filled" label="Changed since you last looked" />}
      {isAccepted ? (
        <Icon name="check" label="Accepted" />
      ) : (
        row.isViewed && <Icon name="eye" label="Viewed" />
      )}
    </>
  );
}

/** One file of an open review, with its lines while it is unfolded, and its comments. */
export function FileRowView({ id, reviewKey, row, comments: kept }: FileRowProps): JSX.Element {
  const { path, decisions, isOpen } = row;
  // The host knows a comment only while it has text.
  const [writing, setWriting] = useState<Comment>();
  const comments =
    writing && !kept.some(({ field }) => field === writing.field) ? [...kept, writing] : kept;
  const commentOn = (line: HunkLine | undefined): void => {
    if (!line) return;
    const place = { ...line, path };
    setWriting(
      kept.find((one) => isAt(one, line)) ?? {
        ...place,
        field: commentField(reviewKey, place),
        text: '',
      },
    );
  };
  const box = (comment: Comment, place?: string): JSX.Element => (
    <CommentBox
      key={comment.field}
      comment={comment}
      place={place}
      takesFocus={comment.field === writing?.field}
      onFocus={() => setWriting(comment)}
      onBlur={() => setWriting((now) => (now?.field === comment.field ? undefined : now))}
      onSend={() => post('sendComments', { id })}
    />
  );
  const shown = comments.length > 0 ? row.hunks.flatMap(linesOf) : [];
  const isLeftOut = decisions.every((decision) => decision === 'rejected');
  return (
    <li class={`file ${isLeftOut ? 'left-out' : ''} ${isOpen ? 'unfolded' : ''}`}>
      <div class="file-heading">
        <Include
          isInRow
          label={`Include ${path}`}
          decisions={decisions}
          onChange={(decision) => post('decide', { id, path, decision })}
        />
        <FileTitle
          diff={row}
          isOpen={isOpen}
          onToggle={() => post('unfold', { id, path, isOpen: !isOpen })}
        >
          <Marks row={row} />
        </FileTitle>
        {isOpen && (
          <IconButton
            icon="diff"
            label="Open diff"
            onClick={() => post('openDiff', { id, path })}
          />
        )}
      </div>
      {isLeftOut && comments.length === 0 && (
        <p class="file-notes">
          Left out.{' '}
          <LinkButton
            label="Say why"
            onClick={() => commentOn({ kind: 'added', side: 'new', line: WHOLE_FILE, quote: '' })}
          />
        </p>
      )}
      {isOpen && <FileNotes diff={row} more={row.isGenerated ? 'generated' : undefined} />}
      {isOpen && row.testMark && <MarkLine mark={row.testMark} />}
      {row.hunks.map((view, hunk) => (
        <div key={hunk} class={`hunk ${decisions[hunk] ?? ''}`}>
          <div class="hunk-bar">
            {decisions.length > 1 && !row.twin && (
              <Include
                label={`Include hunk ${hunk + 1} of ${path}`}
                decisions={decisions.slice(hunk, hunk + 1)}
                onChange={(decision) => post('decide', { id, path, hunk, decision })}
              />
            )}
            <span class="grow">
              Line {view.newLine}
              {decisions[hunk] !== 'pending' && ` · ${decisions[hunk]}`}
              {row.newHunks?.includes(hunk) && <strong> · new</strong>}
            </span>
            <IconButton
              icon="comment"
              label={`Comment on hunk ${hunk + 1} of ${path}`}
              onClick={() =>
                commentOn(
                  linesOf(view).find(
                    ({ kind }) => kind === (view.added.length > 0 ? 'added' : 'removed'),
                  ),
                )
              }
            />
          </div>
          {row.hunkMarks.map(
            ([index, mark]) => index === hunk && <MarkLine key={mark.id} mark={mark} />,
          )}
          <HunkLines
            hunk={view}
            path={path}
            onComment={commentOn}
            below={(line) => comments.filter((one) => isAt(one, line)).map((one) => box(one))}
          />
        </div>
      ))}
      <HiddenLines diff={row} />
      {comments
        .filter((one) => !shown.some((line) => isAt(one, line)))
        .map((one) =>
          box(one, one.line === WHOLE_FILE ? undefined : `Line ${one.line}: ${one.quote.trim()}`),
        )}
    </li>
  );
}
