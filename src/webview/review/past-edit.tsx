import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Decision, FileDiff } from '../../changes/diff-view';
import type { Fate } from '../../chat/fates';
import type { ToolItem } from '../../chat/transcript';
import { Icon, IconButton, Warning } from '../controls';
import { FileLink } from '../file-link';
import { post } from '../host';
import { FileTitle, HiddenLines, isMovedAway } from './file-heading';
import { HunkLines } from './hunk';

const FATES: Record<Fate, string> = {
  accepted: 'Accepted',
  partial: 'Partly accepted',
  rejected: 'Rejected',
  reverted: 'Reverted',
};

/** What has become of an edit, in a word or two. */
function stateOf({ fates = [], settled, proposal, status }: ToolItem, isIdle: boolean): string {
  const known = new Set(fates.filter((fate) => fate !== undefined));
  const [only] = known;
  // Which of several edits to the file were left out is not known.
  if (proposal?.drafted && only === 'partial' && known.size === 1) return 'File partly accepted';
  if (known.size === 1 && only) return FATES[only];
  if (known.has('reverted'))
    return known.has('accepted') || known.has('partial') ? 'Partly reverted' : FATES.reverted;
  if (known.size > 1) return FATES.partial;
  if (settled?.outcome === 'torn')
    return status === 'running' && !isIdle ? 'Writing…' : 'Partly written';
  if (proposal?.drafted) return fates.length > 0 ? 'Superseded' : 'In the draft';
  if (settled?.outcome === 'accepted') return 'No change';
  return status === 'running' && !settled ? 'Proposed' : 'Not written';
}

interface PastFileProps {
  diff: FileDiff;
  startsOpen: boolean;
  decisions?: Decision[];
  /** The fate is given where the files of one change have fared differently. */
  fate?: Fate;
}

/** A file's change that can be read, and no longer decided. */
export function PastFile({ diff, startsOpen, decisions = [], fate }: PastFileProps): JSX.Element {
  const [isOpen, setOpen] = useState(startsOpen);
  const isMixed = new Set(decisions).size > 1;
  return (
    <li
      class={`file ${fate === 'rejected' || fate === 'reverted' ? 'left-out' : ''} ${isOpen ? 'unfolded' : ''}`}
    >
      <div class="file-heading">
        <FileTitle diff={diff} isOpen={isOpen} onToggle={() => setOpen(!isOpen)}>
          {fate && <span class="counts">{FATES[fate]}</span>}
        </FileTitle>
      </div>
      {isOpen && (
        <>
          <p class="file-notes">
            <FileLink path={diff.path} line={diff.hunks[0]?.newLine}>
              {diff.path}
            </FileLink>
            {diff.notes.map((note) => ` · ${note}`)}
          </p>
          {diff.hunks.map((view, hunk) => (
            <div key={hunk} class={`hunk ${decisions[hunk] ?? ''}`}>
              {diff.hunks.length > 1 && (
                <div class="hunk-bar">
                  Line {view.newLine}
                  {isMixed && ` · ${decisions[hunk]}`}
                </div>
              )}
              <HunkLines hunk={view} path={diff.path} />
            </div>
          ))}
          <HiddenLines diff={diff} />
        </>
      )}
    </li>
  );
}

/** An edit that is decided, or is in the draft: one line, which unfolds to its files. */
export function PastEdit({
  item,
  title,
  canRevert,
}: {
  item: ToolItem;
  title: string;
  canRevert: boolean;
}): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { proposal, settled, fates = [], checkpoint: seq } = item;
  const { files = [], warnings = [] } = proposal ?? {};
  const isWritten =
    settled?.outcome === 'torn' || fates.some((fate) => fate === 'accepted' || fate === 'partial');
  const isMixed = new Set(fates).size > 1;
  const state = stateOf(item, canRevert);
  return (
    <div class={`past-edit ${isOpen ? 'card' : ''}`}>
      <div class="edit-line">
        <button
          type="button"
          class="tool-title"
          aria-expanded={isOpen}
          title={title}
          onClick={() => setOpen(!isOpen)}
        >
          <Icon name={item.icon} />
          <span class="grow clipped">{title}</span>
          <span class={`state ${state === FATES.accepted ? 'plus' : ''}`}>{state}</span>
        </button>
        {canRevert && isWritten && seq !== undefined && (
          <IconButton icon="discard" label="Revert" onClick={() => post('revertEdit', { seq })} />
        )}
      </div>
      {settled?.message && <p class={`muted why ${isOpen ? '' : 'clipped'}`}>{settled.message}</p>}
      {(isOpen || (settled && state === FATES.accepted)) &&
        warnings.map((text) => <Warning key={text} text={text} />)}
      {isOpen && (
        <ul class="files" aria-label="Files">
          {files.map(
            (diff, index) =>
              !isMovedAway(diff) && (
                <PastFile
                  key={diff.path}
                  diff={diff}
                  startsOpen={files.length <= 2}
                  decisions={settled?.decisions?.[index]}
                  fate={isMixed ? fates[index] : undefined}
                />
              ),
          )}
        </ul>
      )}
    </div>
  );
}
