import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { HunkView } from '../../changes/diff-view';
import { needsVerdict } from '../../chat/turn-summary';
import type { Verdict } from '../../checks/verdict';
import { plural } from '../../util/text';
import { Button, Field, IconButton } from '../controls';
import { post } from '../host';
import type { ReviewView } from '../protocol';
import { useUnsent } from '../unsent';
import { ReviewFiles } from './review-card';
import { VerdictDetails, VerdictLine } from './verdict';

/** Names a hunk by its first line, since its numbers shift. */
function placeOf(hunks: HunkView[], index: number): string {
  const lines = hunks.map(({ removed, added }) => removed[0] ?? added[0]);
  const alike = lines.slice(0, index).filter((line) => line === lines[index]);
  return `${alike.length} ${lines[index]}`;
}

function HunkComment({
  path,
  hunk,
  place,
}: {
  path: string;
  hunk: number;
  place: string;
}): JSX.Element {
  const [comment, setComment] = useUnsent(`comment ${path} ${place}`);
  const [isAsked, setAsked] = useState(false);
  const isOpen = isAsked || comment !== '';
  const send = (): void => {
    if (!comment.trim()) return;
    post('rework', { path, hunk, comment });
    setComment('');
  };
  return (
    <>
      <IconButton
        icon="comment"
        label={`Comment on hunk ${hunk + 1} of ${path}`}
        onClick={() => setAsked(!isOpen)}
      />
      {isOpen && (
        <Field
          label="What should change here?"
          value={comment}
          onInput={setComment}
          onEnter={send}
          takesFocus={isAsked}
        />
      )}
    </>
  );
}

export function DraftCard({
  draft,
  verdict,
  isBusy,
}: {
  draft: ReviewView;
  verdict: Verdict | undefined;
  isBusy: boolean;
}): JSX.Element {
  const { id, files } = draft;
  const decisions = draft.decisions.flat();
  const selected = decisions.filter((decision) => decision !== 'rejected').length;
  const paths = files.map(({ path }) => path);
  const isJudged = verdict && needsVerdict(verdict, paths);
  const finish = (accept: boolean) => () => post('finishReview', { id, accept });
  return (
    <section class="card waiting" aria-label="Draft">
      {isJudged && <VerdictLine verdict={verdict} />}
      {isJudged && <VerdictDetails verdict={verdict} />}
      <div class="padded">
        <strong>Draft of {plural(files.length, 'file')}</strong>{' '}
        <span class="muted">
          {selected} of {plural(decisions.length, 'hunk')} selected. None is written yet.
        </span>
      </div>
      <ReviewFiles
        review={draft}
        hunkExtra={(path, hunk) => {
          const place = placeOf(files.find((file) => file.path === path)?.hunks ?? [], hunk);
          return <HunkComment key={place} path={path} hunk={hunk} place={place} />;
        }}
      />
      <div class="actions">
        <Button primary label="Accept" disabled={isBusy || selected === 0} onClick={finish(true)} />
        <Button label="Reject" disabled={isBusy} onClick={finish(false)} />
        {isJudged && (
          <Button label="Test selection" disabled={isBusy} onClick={() => post('checkNow', {})} />
        )}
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
