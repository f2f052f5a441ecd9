import type { ComponentChildren, JSX } from 'preact';
import type { FileDiff } from '../../changes/diff-view';
import { plural } from '../../util/text';
import { visible } from '../visible';

const KINDS = {
  create: ['A', 'New file'],
  delete: ['D', 'Deleted'],
  modify: ['M', 'Changed'],
  move: ['R', 'Moved'],
} as const;

/** A move is shown once, at its new path. */
export function isMovedAway({ kind, twin }: FileDiff): boolean {
  return kind === 'delete' && twin !== undefined;
}

export function Counts({ added, removed }: Pick<FileDiff, 'added' | 'removed'>): JSX.Element {
  return (
    <span class="counts">
      {added > 0 && <span class="plus">+{added}</span>}{' '}
      {removed > 0 && <span class="minus">−{removed}</span>}
    </span>
  );
}

interface FileTitleProps {
  diff: FileDiff;
  isOpen: boolean;
  onToggle(): void;
  /** The children are marks, shown between the name and the counts. */
  children?: ComponentChildren;
}

/** Shows the kind of change, the name and the counts. A click folds or unfolds the file's lines. */
export function FileTitle({ diff, isOpen, onToggle, children }: FileTitleProps): JSX.Element {
  const { path, twin, notes } = diff;
  const kind = twin ? 'move' : diff.kind;
  const [letter, words] = KINDS[kind];
  const cut = path.lastIndexOf('/');
  return (
    <button
      type="button"
      class="file-title"
      data-row="title"
      aria-expanded={isOpen}
      title={[path, ...notes].join(', ')}
      onClick={onToggle}
    >
      <span class={`kind ${kind}`} role="img" aria-label={words}>
        {letter}
      </span>
      <span class="grow clipped">
        <span class="name">{visible(path.slice(cut + 1))}</span>{' '}
        <span class="folder">{visible(twin ? `← ${twin}` : path.slice(0, Math.max(0, cut)))}</span>
      </span>
      {children}
      <Counts {...diff} />
    </button>
  );
}

/** Shows the details that the file's row has no room for. */
export function FileNotes({
  diff: { path, notes },
  more,
}: {
  diff: FileDiff;
  more?: string;
}): JSX.Element | null {
  const all = [...notes, more].filter(Boolean);
  if (all.length === 0 && !path.includes('/')) return null;
  return <p class="file-notes">{visible([path, ...all].join(' · '))}</p>;
}

export function HiddenLines({ diff }: { diff: FileDiff }): JSX.Element | null {
  if (diff.hiddenLines === 0 || diff.hunks.length === 0) return null;
  return <p class="file-notes">{plural(diff.hiddenLines, 'more changed line')} not shown here.</p>;
}
