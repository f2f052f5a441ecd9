import type { JSX } from 'preact';
import { needsVerdict } from '../../chat/turn-summary';
import type { Verdict } from '../../checks/verdict';
import { plural } from '../../util/text';
import { Answers } from '../answers';
import { Button, Icon } from '../controls';
import { post } from '../host';
import type { ProofView, ReviewView } from '../protocol';
import { ProofSummary } from './proof';
import { ReviewBody } from './review-card';
import { VerdictDetails, VerdictLine } from './verdict';

export function DraftCard({
  draft,
  verdict,
  proof,
  isBusy,
}: {
  draft: ReviewView;
  verdict: Verdict | undefined;
  proof: ProofView | undefined;
  isBusy: boolean;
}): JSX.Element {
  const paths = draft.rows.flatMap(({ path, twin }) => (twin ? [path, twin] : path));
  const isJudged = verdict && needsVerdict(verdict, paths);
  return (
    <section class="card waiting draft" aria-label="Draft">
      {!verdict && (
        <p class="verdict">
          <Icon name="loading" />
          <span class="grow muted">The verdict is coming…</span>
        </p>
      )}
      {isJudged && <VerdictLine verdict={verdict} />}
      {isJudged && <VerdictDetails verdict={verdict} />}
      <div class="padded">
        <strong>Draft of {plural(draft.rows.length, 'file')}</strong>{' '}
        <span class="muted">None is written yet.</span>
      </div>
      {isJudged && <ProofSummary view={proof} verdict={verdict} isBusy={isBusy} />}
      <ReviewBody review={draft} isBusy={isBusy}>
        {isJudged && (
          <Button label="Test selection" disabled={isBusy} onClick={() => post('checkNow', {})} />
        )}
      </ReviewBody>
    </section>
  );
}

export function InstallOffer({ commands }: { commands: string[] }): JSX.Element {
  return (
    <section class="card waiting" aria-label="Dependencies">
      <p class="padded">The draft installed dependencies, and your files do not have them yet.</p>
      <pre class="output subject">{commands.join('\n')}</pre>
      <Answers>
        <Button
          primary
          label="Install for real"
          onClick={() => post('answerInstall', { run: true })}
        />
        <Button label="Not now" onClick={() => post('answerInstall', { run: false })} />
      </Answers>
    </section>
  );
}
