import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Verdict } from '../../checks/verdict';
import { gapsOf, hasIdleTests, unknownsIn } from '../../proof/gaps';
import { notesOn } from '../../proof/line-notes';
import { type HunkMark, NOT_REACHED, type Proof, type TestMark } from '../../proof/proof';
import {
  causeText,
  markText,
  oldTestsHeading,
  oldTestText,
  placeText,
  proofLine,
} from '../../proof/proof-text';
import { plural } from '../../util/text';
import { Icon, IconButton, LinkButton } from '../controls';
import { FileLink, linkFiles } from '../file-link';
import { post } from '../host';
import type { ProofView } from '../protocol';
import { visible } from '../visible';
import { VerdictDetails, VerdictLine } from './verdict';

const MAX_SHOWN = 20;
const MAX_FOLDED = 200;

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

export function MarkLine({ mark }: { mark: Mark }): JSX.Element | null {
  if (!hasArrived(mark)) return null;
  const [icon, colour] = LOOKS[statusOf(mark)];
  return (
    <p class="mark">
      <span class={`mark-icon ${colour}`}>
        <Icon name={icon} />
      </span>
      <span class="grow">{visible(markText(mark))}</span>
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

/** A narrow card breaks the line between its phrases. */
function inPhrases(line: string): ComponentChildren {
  return line.split(/(?<= ·) /).flatMap((phrase) => [
    <span key={phrase} class="phrase">
      {phrase}
    </span>,
    ' ',
  ]);
}

function withCode(text: string): ComponentChildren {
  return text
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

/** Folds away what needs no action: the new tests, what is tested, what is unknown and what is left out. */
function Rest({ proof }: { proof: Proof }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const marks = isOpen
    ? [...new Set([...proof.lines, ...proof.hunks].map(({ path }) => path))].flatMap((path) =>
        notesOn(proof, path)
          .filter(({ status }) => status === 'tested' || status === 'unknown')
          .sort((a, b) => a.line - b.line)
          .map((note) => ({ path, ...note })),
      )
    : [];
  const rows: { path: string; line?: number; text: string }[] = [
    ...proof.tests.filter(hasArrived).map((mark) => ({ path: mark.path, text: markText(mark) })),
    ...marks,
    ...proof.leftOut.map(({ reason, ...place }) => ({ ...place, text: `is left out. ${reason}` })),
  ];
  return (
    <details class="proof-rest" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>What is tested, and what is left out</summary>
      {isOpen &&
        rows.slice(0, MAX_FOLDED).map(({ text, ...place }, index) => (
          <p key={index} class="finding-line">
            <PlaceLink path={place.path} line={place.line} /> {withCode(visible(text))}
          </p>
        ))}
      {rows.length > MAX_FOLDED && (
        <p class="muted">… and {rows.length - MAX_FOLDED} more, which the gutter shows</p>
      )}
    </details>
  );
}

/** Whether the proof, if there is one, belongs at the end of the turn that changed the files. */
export function isOfTurn(view: ProofView | undefined): boolean {
  return !view?.proof || view.proof.since !== undefined;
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
          {visible(oldTestText(test))}{' '}
          <LinkButton
            label={`Compare in ${visible(test.path.split('/').at(-1) ?? '')}`}
            onClick={() => post('openOldTest', { path: test.path, name: test.name })}
          />
        </p>
      ))}
      {gaps.length > 0 && <strong>{plural(gaps.length, 'gap')}</strong>}
      {gaps.slice(0, MAX_SHOWN).map((gap) => (
        <div key={placeText(gap) + gap.text} class="finding-line">
          <PlaceLink {...gap} /> {withCode(visible(gap.text))}
          <code class="quoted">{visible(gap.code[0] ?? '')}</code>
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
  const stale = isRunning ? undefined : proof;
  const idle = stale ? `Stale · ${proofLine(stale)}` : 'Would the tests notice this change?';
  return (
    <div class="proof proof-summary">
      <p class="mark" aria-live="polite">
        <Icon name={isRunning ? 'loading' : proof && !current ? 'history' : 'beaker'} />
        <span class="grow">
          {inPhrases(current ? proofLine(current) : isRunning ? 'Proving…' : idle)}
        </span>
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
          {current && (gapsOf(current).length > 0 || hasIdleTests(current)) && (
            <LinkButton label="Ask for tests" onClick={() => post('askForTests', {})} />
          )}
        </p>
      )}
      {(current ?? stale) && proof && <Findings proof={proof} />}
      {(current ?? stale) && proof && <Rest proof={proof} />}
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
  const { base } = view.proof ?? {};
  return (
    <section class="card" aria-label="Your changes">
      {verdict?.status && <VerdictLine verdict={verdict} />}
      {verdict?.status && <VerdictDetails verdict={verdict} />}
      <p class="padded mark">
        <strong class="grow">
          {!view.proof
            ? 'Your changes'
            : !base
              ? 'Your uncommitted changes'
              : base === 'branch'
                ? 'This branch'
                : `Since ${visible(base)}`}
        </strong>
        {!view.isRunning && (
          <IconButton icon="close" label="Close the proof" onClick={() => post('closeProof', {})} />
        )}
      </p>
      <ProofSummary view={view} verdict={verdict} isBusy={isBusy} />
    </section>
  );
}
