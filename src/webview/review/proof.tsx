import type { JSX } from 'preact';
import type { Verdict } from '../../checks/verdict';
import { gapsOf, hasIdleTests, unknownsIn } from '../../proof/gaps';
import { type HunkMark, NOT_REACHED, type Proof, type TestMark } from '../../proof/proof';
import {
  causeText,
  markText,
  oldTestsHeading,
  oldTestText,
  placeText,
  proofLine,
} from '../../proof/proof-text';
import { Icon, IconButton, LinkButton } from '../controls';
import { FileLink, linkFiles } from '../file-link';
import { post } from '../host';
import type { ProofView } from '../protocol';
import { visible } from '../visible';
import { VerdictDetails, VerdictLine } from './verdict';

const MAX_SHOWN = 20;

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

function PlaceLink({
  path,
  line,
  endLine,
}: {
  path: string;
  line?: number;
  endLine?: number;
}): JSX.Element {
  return (
    <FileLink path={path} line={line}>
      {visible(placeText({ path, line, endLine }))}
    </FileLink>
  );
}

/** Shows the old tests that broke, the gaps, and the waivers that the change adds. */
function Findings({ proof }: { proof: Proof }): JSX.Element {
  const { oldTests, waivers } = proof;
  const gaps = gapsOf(proof);
  return (
    <>
      {oldTests.length > 0 && <strong>{oldTestsHeading(proof)}</strong>}
      {oldTests.slice(0, MAX_SHOWN).map((test) => (
        <p key={test.path + test.name} class="finding-line">
          <PlaceLink path={test.path} /> {visible(oldTestText(test))}
        </p>
      ))}
      {gaps.slice(0, MAX_SHOWN).map((gap) => (
        <div key={placeText(gap) + gap.text} class="finding-line">
          <PlaceLink {...gap} /> {visible(gap.text)}
          <code>{visible(gap.code[0] ?? '')}</code>
        </div>
      ))}
      {gaps.length > MAX_SHOWN && <p class="muted">… and {gaps.length - MAX_SHOWN} more gaps</p>}
      {waivers.map((waiver) => (
        <p key={placeText(waiver)} class="finding-line">
          <PlaceLink {...waiver} /> adds a waiver: {visible(waiver.text)}
        </p>
      ))}
    </>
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
  const hasUnknown = current && unknownsIn(current).length > 0;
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
      {current && <Findings proof={current} />}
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
          {current && (gapsOf(current).length > 0 || hasIdleTests(current)) && (
            <LinkButton label="Ask for tests" onClick={() => post('askForTests', {})} />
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
  const others = hunks.filter(({ status }) => status !== 'unnoticed');
  return (
    <section class="card" aria-label="Your changes">
      {verdict?.status && <VerdictLine verdict={verdict} />}
      {verdict?.status && <VerdictDetails verdict={verdict} />}
      <p class="padded">
        <strong>{proof?.base ? 'This branch' : 'Your uncommitted changes'}</strong>
      </p>
      <ProofSummary view={view} verdict={verdict} isBusy={isBusy} />
      <div class="proof">
        {[...tests, ...others].map((mark) => {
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
        {leftOut.map((one) => (
          <p key={placeText(one)} class="muted">
            {visible(`${placeText(one)} is left out. ${one.reason}`)}
          </p>
        ))}
      </div>
    </section>
  );
}
