import type { JSX } from 'preact';
import type { Item } from '../../chat/transcript';
import {
  describeChanges,
  describeOthers,
  judgedFiles,
  needsVerdict,
} from '../../chat/turn-summary';
import type { Verdict } from '../../checks/verdict';
import { Button, Icon, LinkButton } from '../controls';
import { FileLink } from '../file-link';
import { post } from '../host';
import type { ViewState } from '../protocol';
import { isOfTurn, ProofSummary } from '../review/proof';
import { VerdictDetails, VerdictLine } from '../review/verdict';

type End = Extract<Item, { kind: 'end' }>;

export type LiveState = Pick<ViewState, 'verdict' | 'draft' | 'running' | 'proof'>;

const FIXES: Record<string, [label: string, fix: () => void]> = {
  key: ['Enter key', () => post('enterKey', {})],
  url: ['Change server', () => post('openSetup', { atCurrentServer: false })],
  model: ['Choose model', () => post('openSetup', { atCurrentServer: true })],
  policy: ['Choose model', () => post('openSetup', { atCurrentServer: true })],
  quota: ['Choose model', () => post('openSetup', { atCurrentServer: false })],
};
const MAX_LISTED_FILES = 12;

function Files({ label, paths }: { label: string; paths: string[] }): JSX.Element | null {
  if (paths.length === 0) return null;
  return (
    <p class="changed-files">
      <Icon name="files" />
      <span class="file-list">
        {label}:
        {paths.slice(0, MAX_LISTED_FILES).map((path) => (
          <FileLink key={path} path={path}>
            {path}
          </FileLink>
        ))}
        {paths.length > MAX_LISTED_FILES && '…'}
      </span>
    </p>
  );
}

/** `now` is given to the latest summary, whose verdict follows the files. */
function Summary({ summary, now }: Pick<End, 'summary'> & { now?: LiveState }): JSX.Element {
  const hasResults = (verdict: Verdict): boolean => verdict.checks.some(({ result }) => result);
  // The results of a rejected draft say nothing of the files.
  const isPast =
    !now || (!now.draft && now.verdict && !hasResults(now.verdict) && hasResults(summary.verdict));
  const verdict = isPast ? summary.verdict : now.verdict;
  const isJudged = verdict && needsVerdict(verdict, judgedFiles(summary));
  const mayCheck = isJudged && !isPast && verdict.status !== 'passed';
  const others = <Files label={describeOthers(summary)} paths={summary.others} />;
  // The draft's own card shows the rest of the summary.
  if (now?.draft) return others;
  // A draft's files are only counted here, since its review's line says which were written.
  const changes = summary.drafted ? (
    <p>
      <Icon name="files" /> {describeChanges(summary)}
    </p>
  ) : (
    <Files label={describeChanges(summary)} paths={summary.files} />
  );
  return (
    <section class="summary" aria-label={now && 'Summary'}>
      {isJudged && <VerdictLine verdict={verdict} />}
      {isJudged && <VerdictDetails verdict={verdict} isLive={!isPast} />}
      {mayCheck && !now.running && (
        <div class="why-verdict">
          <LinkButton
            label={verdict.status ? 'Run the checks' : 'Choose checks'}
            onClick={() => post('checkNow', {})}
          />
        </div>
      )}
      {isJudged &&
        !isPast &&
        (!summary.drafted || now.proof?.proof) &&
        verdict.status &&
        isOfTurn(now.proof) && (
          <ProofSummary view={now.proof} verdict={verdict} isBusy={now.running} />
        )}
      {changes}
      {others}
    </section>
  );
}

/** `canAct` is false once the chat has moved on. */
export function TurnEnd({
  end,
  canAct,
  now,
}: {
  end: End;
  canAct: boolean;
  now?: LiveState;
}): JSX.Element {
  const { outcome, summary } = end;
  const fix = FIXES[end.fault ?? ''];
  const resume = (): void => post('resume', {});
  return (
    <>
      {summary.files.length + summary.others.length > 0 && <Summary summary={summary} now={now} />}
      {outcome !== 'finished' && (
        <div
          class={outcome === 'failed' ? 'problem' : 'muted'}
          role={outcome === 'failed' && canAct ? 'alert' : undefined}
        >
          {end.message ?? 'Stopped.'}
        </div>
      )}
      {canAct && outcome !== 'finished' && (
        <div class="row">
          {fix && <Button primary label={fix[0]} onClick={fix[1]} />}
          <Button
            primary={!fix}
            label={outcome === 'failed' ? 'Try again' : 'Continue'}
            onClick={resume}
          />
        </div>
      )}
    </>
  );
}
