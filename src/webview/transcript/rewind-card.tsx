import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Button, Warning } from '../controls';
import { post } from '../host';
import type { ReviewView } from '../protocol';
import { FileDiffView } from '../review/file-diff';

export function RewindCard({ preview }: { preview: ReviewView }): JSX.Element {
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
      {files.map((diff) => (
        <FileDiffView key={diff.path} diff={diff} decisions={undefined} />
      ))}
      <div class="actions">
        {hasFiles && <Button primary label="Files and chat" onClick={rewind('both')} />}
        {hasFiles && <Button label="Files only" onClick={rewind('files')} />}
        <Button primary={!hasFiles} label="Chat only" onClick={rewind('chat')} />
        <Button label="Cancel" onClick={() => post('cancelRewind', {})} />
      </div>
    </section>
  );
}
