import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LastStep } from '../../chat/events';
import { stepText } from '../../chat/last-steps-text';
import { needsVerdict } from '../../chat/turn-summary';
import type { Verdict } from '../../checks/verdict';
import { plural } from '../../util/text';
import { Answers } from '../answers';
import { Button, Icon, Warning } from '../controls';
import { post } from '../host';
import type { ProofView, ReviewView } from '../protocol';
import { visible } from '../visible';
import { ProofSummary } from './proof';
import { ReviewBody } from './review-card';
import { VerdictDetails, VerdictLine } from './verdict';

export function DraftCard({
  draft,
  verdict,
  proof,
  reached,
  isBusy,
}: {
  draft: ReviewView;
  verdict: Verdict | undefined;
  proof: ProofView | undefined;
  reached: string | undefined;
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
      {reached && <Warning text={reached} />}
      {isJudged && <ProofSummary view={proof} verdict={verdict} isBusy={isBusy} />}
      <ReviewBody review={draft} isBusy={isBusy}>
        {isJudged && (
          <Button label="Test selection" disabled={isBusy} onClick={() => post('checkNow', {})} />
        )}
      </ReviewBody>
    </section>
  );
}

/** Offers what the accepted draft leaves to do in the real repository. */
export function LastSteps({ steps, isBusy }: { steps: LastStep[]; isBusy: boolean }): JSX.Element {
  const [leftOut, setLeftOut] = useState<number[]>([]);
  const chosen = [...steps.keys()].filter((index) => !leftOut.includes(index));
  const isInstalls = steps.every(({ kind }) => kind === 'install');
  return (
    <section class="card waiting" aria-label="After the draft">
      <p class="padded">
        {isInstalls
          ? 'The draft installed dependencies, and your files do not have them yet.'
          : 'The draft is written. This is left to do in your repository.'}
      </p>
      {steps.map((step, index) => (
        <label key={index} class="last-step">
          <input
            type="checkbox"
            checked={chosen.includes(index)}
            onChange={() =>
              setLeftOut(
                chosen.includes(index)
                  ? [...leftOut, index]
                  : leftOut.filter((one) => one !== index),
              )
            }
          />
          <span>{visible(stepText(step))}</span>
        </label>
      ))}
      <Answers>
        <Button
          primary
          label={isInstalls ? 'Install for real' : 'Do it'}
          disabled={isBusy || chosen.length === 0}
          onClick={() => post('takeLastSteps', { chosen })}
        />
        <Button
          label="Not now"
          disabled={isBusy}
          onClick={() => post('takeLastSteps', { chosen: [] })}
        />
      </Answers>
    </section>
  );
}
