import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { WHOLE_FILE } from '../../changes/comment-place';
import type { Comment } from '../../changes/comments';
import { IconButton, isPlainEnter } from '../controls';
import { useUnsent } from '../unsent';

interface CommentBoxProps {
  comment: Comment;
  /** This names the comment's line, where that line is not shown above the box. */
  place?: string;
  takesFocus: boolean;
  onFocus?(): void;
  onBlur?(): void;
  /** Sends all of the review's comments. */
  onSend(): void;
}

/** One comment. It waits with the others until they are sent together. */
export function CommentBox({
  comment,
  place,
  takesFocus,
  onFocus,
  onBlur,
  onSend,
}: CommentBoxProps): JSX.Element {
  const [text, type, show] = useUnsent(comment.field);
  /** The host may yet send these texts back, long after more has been typed. */
  const echoes = useRef(new Set<string>());
  const setText = (next: string): void => {
    echoes.current.add(next.trim());
    type(next);
  };
  const question = comment.line === WHOLE_FILE ? 'Why is it left out?' : 'What should change here?';
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (takesFocus) box.current?.focus();
  }, [takesFocus]);
  // The comment can also be added to in the review's tab.
  useEffect(() => {
    const isTyping = document.hasFocus() && document.activeElement === box.current;
    if (!isTyping && comment.text && !echoes.current.has(comment.text.trim())) show(comment.text);
  }, [comment.text]);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!isPlainEnter(event) && event.key !== 'Escape') return;
    event.preventDefault();
    const near = box.current?.closest('.hunk, .file, .card')?.querySelector<HTMLElement>('button');
    near?.focus({ preventScroll: true });
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) onSend();
  };
  return (
    <div class="comment">
      {place && <p class="clipped muted">{place}</p>}
      <textarea
        ref={box}
        class="field"
        rows={1}
        aria-label={question}
        placeholder={question}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onFocus={onFocus}
        onBlur={onBlur}
      />
      <IconButton
        icon="trash"
        label={`Delete the comment on ${comment.line === WHOLE_FILE ? comment.path : `line ${comment.line}`}`}
        onClick={() => setText('')}
      />
    </div>
  );
}
