import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Decision, FileDiff } from '../../changes/diff-view';
import { plural } from '../../util/text';
import { IconButton, Warning } from '../controls';
import { FileLink } from '../file-link';
import { post } from '../host';
import { HunkLines } from './hunk';

interface FileDiffProps {
  diff: FileDiff;
  decisions: Decision[] | undefined;
  /** Set while the diff is under review. */
  reviewId?: string;
  /** Whether the file can be left out as a whole. */
  isOneOfMany?: boolean;
  isContested?: boolean;
  hunkExtra?(hunk: number): ComponentChildren;
}

const ANSWER_MS = 2000;
const KIND_LABELS = { create: 'new file', delete: 'deleted', modify: undefined };

function Include({
  label,
  decisions,
  onChange,
}: {
  label: string;
  decisions: Decision[];
  onChange(decision: Decision): void;
}): JSX.Element {
  const included = decisions.filter((decision) => decision !== 'rejected').length;
  // Until the host has answered, other news must not take the click back.
  const [clicked, setClicked] = useState<boolean>();
  useEffect(() => setClicked(undefined), [included]);
  useEffect(() => {
    const timer = setTimeout(() => setClicked(undefined), ANSWER_MS);
    return () => clearTimeout(timer);
  }, [clicked]);
  return (
    <input
      type="checkbox"
      aria-label={label}
      title={label}
      checked={clicked ?? included > 0}
      indeterminate={included > 0 && included < decisions.length}
      onChange={({ currentTarget: { checked } }) => {
        setClicked(checked);
        onChange(checked ? 'pending' : 'rejected');
      }}
    />
  );
}

export function FileDiffView(props: FileDiffProps): JSX.Element {
  const { diff, decisions = [], reviewId: id, hunkExtra } = props;
  const { path } = diff;
  const isMove = diff.notes.some((note) => note.startsWith('moved'));
  const notes = [isMove ? undefined : KIND_LABELS[diff.kind], ...diff.notes].filter(Boolean);
  const hasHunkBars = decisions.length > 1 || hunkExtra !== undefined;
  return (
    <div class="file-diff">
      <div class="file-heading">
        {id && props.isOneOfMany && (
          <Include
            label={`Include ${path}`}
            decisions={decisions}
            onChange={(decision) => post('decide', { id, path, decision })}
          />
        )}
        <span class="grow">
          <FileLink path={path} line={diff.hunks[0]?.newLine}>
            {path}
          </FileLink>
          {notes.length > 0 && <span class="muted"> {notes.join(', ')}</span>}
        </span>
        <span class="counts">
          <span class="plus">+{diff.added}</span> <span class="minus">−{diff.removed}</span>
        </span>
        {id && (
          <IconButton
            icon="diff"
            label="Open diff"
            onClick={() => post('openDiff', { id, path })}
          />
        )}
      </div>
      {props.isContested && (
        <Warning text="Conflict: you changed these lines meanwhile. A hunk that you include replaces your version." />
      )}
      {diff.hunks.map((view, hunk) => (
        <div key={hunk} class={`hunk ${decisions[hunk] ?? ''}`}>
          {hasHunkBars && (
            <div class="hunk-bar">
              {id && (
                <Include
                  label={`Include hunk ${hunk + 1} of ${path}`}
                  decisions={decisions.slice(hunk, hunk + 1)}
                  onChange={(decision) => post('decide', { id, path, hunk, decision })}
                />
              )}
              <span class="grow">
                Line {view.oldLine}
                {decisions[hunk] !== 'pending' && ` · ${decisions[hunk]}`}
              </span>
              {hunkExtra?.(hunk)}
            </div>
          )}
          <HunkLines hunk={view} />
        </div>
      ))}
      {diff.hiddenLines > 0 && diff.hunks.length > 0 && (
        <p class="muted padded">{plural(diff.hiddenLines, 'more changed line')} not shown here.</p>
      )}
    </div>
  );
}
