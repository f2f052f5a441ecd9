import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Button, Warning } from '../controls';
import { post } from '../host';
import type { RewindView } from '../protocol';
import { isMovedAway } from '../review/file-heading';
import { PastFile } from '../review/past-edit';

export function RewindCard({ preview }: { preview: RewindView }): JSX.Element {
  const { files, contested, warnings } = preview;
  const rewind = (scope: 'files' | 'chat' | 'both') => () => post('rewind', { scope });
  const hasFiles = files.length > 0;
  const card = useRef<HTMLElement>(null);
  useEffect(() => card.current?.scrollIntoView({ block: 'nearest' }), []);
  return (
    <section ref={card} class="card waiting" aria-label="Rewind">
      <div class="padded">
        <strong>Rewind to before this message?</strong>{' '}
        <span class="muted">
          {hasFiles ? 'You can undo it.' : 'No file would change.'} Ignored files and background
          jobs are not covered.
        </span>
      </div>
      {warnings.map((text) => (
        <Warning key={text} text={text} />
      ))}
      {contested.length > 0 && (
        <Warning
          text={`This also replaces later changes to the same lines of ${contested.join(', ')}.`}
        />
      )}
      <ul class="files" aria-label="Files">
        {files
          .filter((diff) => !isMovedAway(diff))
          .map((diff) => (
            <PastFile key={diff.path} diff={diff} startsOpen={files.length <= 3} />
          ))}
      </ul>
      <div class="actions">
        {hasFiles && <Button primary label="Files and chat" onClick={rewind('both')} />}
        {hasFiles && <Button label="Files only" onClick={rewind('files')} />}
        <Button primary={!hasFiles} label="Chat only" onClick={rewind('chat')} />
        <Button label="Cancel" onClick={() => post('cancelRewind', {})} />
      </div>
    </section>
  );
}
