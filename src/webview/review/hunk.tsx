import { type ComponentChildren, Fragment, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { CommentPlace } from '../../changes/comment-place';
import type { HunkView } from '../../changes/diff-view';
import { type Columns, changedWords } from '../../text/words';
import { colouredLines, type Piece } from '../colours';
import { Icon } from '../controls';
import { visible } from '../visible';

type Kind = 'context' | 'removed' | 'added';

export interface HunkLine extends Omit<CommentPlace, 'path'> {
  kind: Kind;
}

const SIGNS: Record<Kind, string> = { context: ' ', removed: '−', added: '+' };

export function linesOf({ above, removed, added, below, oldLine, newLine }: HunkView): HunkLine[] {
  const from = (kind: Kind, first: number, quotes: string[]): HunkLine[] =>
    quotes.map((quote, offset) => ({
      kind,
      side: kind === 'removed' ? 'old' : 'new',
      line: first + offset,
      quote,
    }));
  return [
    ...from('context', newLine - above.length, above),
    ...from('removed', oldLine, removed),
    ...from('added', newLine, added),
    ...from('context', newLine + added.length, below),
  ];
}

/** Lays the changed words over a line's colours. */
function withMarks(pieces: Piece[], marks: Columns[] = []): ComponentChildren {
  const between = (start: number, end: number): ComponentChildren => {
    let at = 0;
    return pieces.map(({ text, style }, index) => {
      const part = text.slice(Math.max(0, start - at), Math.max(0, end - at));
      at += text.length;
      return part && style ? (
        <span key={index} class={style}>
          {visible(part)}
        </span>
      ) : (
        visible(part)
      );
    });
  };
  const marked = marks.map(([start, end], index) => (
    <Fragment key={start}>
      {between(marks[index - 1]?.[1] ?? 0, start)}
      <mark>{between(start, end)}</mark>
    </Fragment>
  ));
  return [...marked, between(marks.at(-1)?.[1] ?? 0, Number.POSITIVE_INFINITY)];
}

interface HunkLinesProps {
  hunk: HunkView;
  path: string;
  /** `onComment` and `below` are set while the hunk can be commented on. */
  onComment?(line: HunkLine): void;
  below?(line: HunkLine): ComponentChildren;
}

export function HunkLines({ hunk, path, onComment, below }: HunkLinesProps): JSX.Element {
  const lines = useMemo(() => {
    const words = changedWords(hunk.removed, hunk.added);
    const marks = [...hunk.above.map(() => []), ...words.removed, ...words.added];
    const language = path.split('.').at(-1) ?? '';
    const pieces = [
      ...colouredLines([...hunk.above, ...hunk.removed], language),
      ...colouredLines([...hunk.above, ...hunk.added, ...hunk.below], language).slice(
        hunk.above.length,
      ),
    ];
    return linesOf(hunk).map((line, index) => ({
      line,
      text: withMarks(pieces[index] ?? [], marks[index]),
    }));
  }, [JSON.stringify(hunk)]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll long lines.
    <div class="lines" tabIndex={0}>
      <div class="all-lines">
        {lines.map(({ line, text }) => (
          <Fragment key={`${line.side} ${line.line}`}>
            <div class={`line ${line.kind}`}>
              <span class="sign">{SIGNS[line.kind]}</span>
              {onComment && (
                // Tab skips this button: keyboard users have the hunk's button, and the review's tab
                // for any line.
                <button
                  type="button"
                  class="line-comment"
                  tabIndex={-1}
                  aria-label={`Comment on ${line.side} line ${line.line}`}
                  onClick={() => onComment(line)}
                >
                  <Icon name="add" />
                </button>
              )}
              <span class="text">{text}</span>
            </div>
            {below?.(line)}
          </Fragment>
        ))}
      </div>
    </div>
  );
}
