import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Evidence } from '../../draft/evidence';
import { plural } from '../../util/text';
import { Button, Field, Icon, IconButton, Warning } from '../controls';
import { post } from '../host';
import { Output } from '../output';
import type { DraftReviewView } from '../protocol';
import { ReviewFiles } from './review-card';

const STATUS: Record<Evidence['status'], [icon: string, words: string]> = {
  passed: ['pass', 'Passed on exactly this selection'],
  failed: ['error', 'Failed on this selection'],
  stale: ['history', 'Stale: it ran on other content'],
  unverified: ['warning', 'Unverified'],
};
const MAX_SHOWN_CHECKS = 4;

function Check({ status, run }: Evidence): JSX.Element {
  const [icon, words] = STATUS[status];
  return (
    <details class="evidence">
      <summary class={status}>
        <Icon name={icon} />
        <span class="grow">
          <strong>{words}</strong> {status === 'unverified' && run.unverified}
          <code class="clipped">{run.command}</code>
        </span>
        <span class="muted">exit {run.exitCode ?? 'none'}</span>
      </summary>
      <Output text={run.output || 'No output.'} />
    </details>
  );
}

function HunkComment({ path, hunk }: { path: string; hunk: number }): JSX.Element {
  const [comment, setComment] = useState<string>();
  const send = (): void => {
    if (comment?.trim()) post('rework', { path, hunk, comment });
  };
  return (
    <>
      <IconButton
        icon="comment"
        label={`Comment on hunk ${hunk + 1} of ${path}`}
        onClick={() => setComment(comment === undefined ? '' : undefined)}
      />
      {comment !== undefined && (
        <Field
          label="What should change here?"
          value={comment}
          onInput={setComment}
          onEnter={send}
          takesFocus
        />
      )}
    </>
  );
}

export function DraftCard({
  draft,
  isBusy,
}: {
  draft: DraftReviewView;
  isBusy: boolean;
}): JSX.Element {
  const { id, files, evidence } = draft;
  const decisions = draft.decisions.flat();
  const selected = decisions.filter((decision) => decision !== 'rejected').length;
  const finish = (accept: boolean) => () => post('finishReview', { id, accept });
  return (
    <section class="card waiting" aria-label="Draft">
      <div class="padded">
        <strong>Draft of {plural(files.length, 'file')}</strong>{' '}
        <span class="muted">
          {selected} of {plural(decisions.length, 'hunk')} selected. Your files are untouched.
        </span>
      </div>
      <ReviewFiles
        review={draft}
        hunkExtra={(path, hunk) => <HunkComment path={path} hunk={hunk} />}
      />
      <div class="verdict">
        {evidence.length === 0 && <Warning text="No check has run on this draft." />}
        {evidence.slice(-MAX_SHOWN_CHECKS).map((check) => (
          <Check key={check.run.command} {...check} />
        ))}
        <div class="actions">
          <Button
            primary
            label="Accept"
            disabled={isBusy || selected === 0}
            onClick={finish(true)}
          />
          <Button label="Reject" disabled={isBusy} onClick={finish(false)} />
          {evidence.length > 0 && (
            <Button
              label="Test selection"
              disabled={isBusy}
              onClick={() => post('testSelection', {})}
            />
          )}
        </div>
      </div>
    </section>
  );
}

export function InstallOffer({ commands }: { commands: string[] }): JSX.Element {
  return (
    <section class="card waiting" aria-label="Dependencies">
      <p class="padded">The draft installed dependencies, and your files do not have them yet.</p>
      <pre class="output subject">{commands.join('\n')}</pre>
      <div class="actions">
        <Button
          primary
          label="Install for real"
          onClick={() => post('answerInstall', { run: true })}
        />
        <Button label="Not now" onClick={() => post('answerInstall', { run: false })} />
      </div>
    </section>
  );
}
