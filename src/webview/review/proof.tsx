import type { JSX } from 'preact';
import type { Verdict } from '../../checks/verdict';
import { type HunkMark, NOT_REACHED, type TestMark } from '../../proof/proof';
import { causeText, markText, proofLine } from '../../proof/proof-text';
import { Icon, IconButton, LinkButton } from '../controls';
import { FileLink, linkFiles } from '../file-link';
import { post } from '../host';
import type { ProofView } from '../protocol';
import { visible } from '../visible';
import { VerdictDetails, VerdictLine } from './verdict';

type Mark = TestMark | HunkMark;

// The worst status comes first.
const LOOKS = {
  unnoticed: ['eye-closed', 'gap'],
  passes: ['eye-closed', 'gap'],
  unknown: ['question', 'muted'],
  breaks: ['tools', 'muted'],
  'does-not-load': ['tools', 'muted'],
  tested: ['beaker', 'plus'],
  fails: ['beaker', 'plus'],
} as const;

const statusOf = (mark: Mark): keyof typeof LOOKS =>
  'without' in mark ? mark.without : mark.status;
const hasArrived = ({ reason }: Mark): boolean => reason !== NOT_REACHED;

/** Shows the worst of a file's marks in its row. */
export function MarkIcon({ marks }: { marks: Mark[] }): JSX.Element | null {
  const order = Object.keys(LOOKS);
  const [worst] = marks
    .filter(hasArrived)
    .sort((a, b) => order.indexOf(statusOf(a)) - order.indexOf(statusOf(b)));
  if (!worst) return null;
  const [icon, colour] = LOOKS[statusOf(worst)];
  return (
    <span class={`mark-icon ${colour}`}>
      <Icon name={icon} label={visible(markText({ ...worst, test: undefined }))} />
    </span>
  );
}

export function MarkLine({ mark, place }: { mark: Mark; place?: JSX.Element }): JSX.Element | null {
  if (!hasArrived(mark)) return null;
  const [icon, colour] = LOOKS[statusOf(mark)];
  return (
    <p class="mark">
      <span class={`mark-icon ${colour}`}>
        <Icon name={icon} />
      </span>
      <span class="grow">
        {place}
        {place && ' '}
        {visible(markText(mark))}
      </span>
    </p>
  );
}

interface SummaryProps {
  view: ProofView | undefined;
  verdict: Verdict | undefined;
  isBusy: boolean;
}

/** The line that sums a proof up, and what can be done next. */
export function ProofSummary({ view, verdict, isBusy }: SummaryProps): JSX.Element {
  const { proof, isRunning = false, isCurrent = false } = view ?? {};
  const current = isCurrent ? proof : undefined;
  const hasFailed = verdict?.status === 'failed';
  const hasUnknown = current?.hunks.some(({ status }) => status === 'unknown');
  const idle = proof ? 'The proof is stale.' : 'Would the tests notice this change?';
  return (
    <div class="proof proof-summary">
      <p class="mark" aria-live="polite">
        <Icon name={isRunning ? 'loading' : proof && !current ? 'history' : 'beaker'} />
        <span class="grow">{current ? proofLine(current) : isRunning ? 'Proving…' : idle}</span>
        {isRunning && (
          <IconButton
            icon="debug-stop"
            label="Stop proving"
            onClick={() => post('stopProof', {})}
          />
        )}
      </p>
      {current?.cause && <p class="cause">{linkFiles(visible(causeText(current.cause)))}</p>}
      {!isRunning && !isBusy && (
        <p class="proof-actions">
          {(!current || (hasUnknown && !hasFailed)) && (
            <LinkButton
              label={proof ? 'Prove again' : 'Prove'}
              onClick={() => post('prove', { findsCause: false })}
            />
          )}
          {hasFailed && !current?.cause && (
            <LinkButton
              label="Find the cause"
              onClick={() => post('prove', { findsCause: true })}
            />
          )}
          {current?.hunks.some(({ status }) => status === 'unnoticed') && (
            <LinkButton label="Ask for a test" onClick={() => post('askForTests', {})} />
          )}
        </p>
      )}
    </div>
  );
}

/**
 * Shows the proof of changes that are on disk already, and so have no review to carry the marks.
 */
export function ProofCard({
  view,
  verdict,
  isBusy,
}: SummaryProps & { view: ProofView }): JSX.Element {
  const { proof, isCurrent } = view;
  const { tests = [], hunks = [], leftOut = [] } = (isCurrent && proof) || {};
  return (
    <section class="card" aria-label="Your changes">
      {verdict?.status && <VerdictLine verdict={verdict} />}
      {verdict?.status && <VerdictDetails verdict={verdict} />}
      <p class="padded">
        <strong>{proof?.base ? 'This branch' : 'Your uncommitted changes'}</strong>
      </p>
      <ProofSummary view={view} verdict={verdict} isBusy={isBusy} />
      <div class="proof">
        {[...tests, ...hunks].map((mark) => {
          const [path, line] = [mark.path, 'line' in mark ? mark.line : undefined];
          const name = line ? `${path}:${line}` : path;
          const link = (
            <FileLink path={path} line={line}>
              {visible(name)}
            </FileLink>
          );
          return (
            <MarkLine key={'id' in mark ? `${name} ${mark.id}` : name} mark={mark} place={link} />
          );
        })}
        {leftOut.map(({ path, reason }) => (
          <p key={path} class="muted">
            {visible(`${path} is not run. ${reason}`)}
          </p>
        ))}
      </div>
    </section>
  );
}
