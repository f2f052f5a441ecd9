import { takenOut } from './gaps';
import { type HunkMark, type LineMark, NOT_REACHED, type Proof } from './proof';

/** The worst comes first. */
export const NOTE_STATUSES = ['not-run', 'unnoticed', 'unknown', 'tested', 'run'] as const;

/** What a proof has to say on one line of a file. */
export interface LineNote {
  line: number;
  status: (typeof NOTE_STATUSES)[number];
  text: string;
  /** The tests still pass with this code in the line's place. */
  fault?: string;
}

function ofStatement({ line, status, test, mutant, reason }: LineMark): LineNote {
  const texts = {
    tested: `Tested: ${test ? `"${test}"` : 'a test'} fails ${mutant?.says ?? 'when this is wrong'}.`,
    unnoticed: `Tests still pass ${mutant?.says}.`,
    'not-run': 'No test runs this statement.',
    run: 'The tests run this. It has nothing worth altering.',
    unknown: `Unknown. ${reason}`,
  };
  return {
    line,
    status,
    text: texts[status],
    fault: status === 'unnoticed' ? mutant?.text : undefined,
  };
}

function ofHunk({ line, status, test, reason }: HunkMark): LineNote {
  const texts = {
    tested: `Tested: ${test ? `"${test}"` : 'a test'} fails without this change.`,
    unnoticed: 'Tests still pass without this change.',
    breaks: 'The code does not build or load without this change, which is no test.',
    unknown: `Unknown. ${reason}`,
  };
  return { line, status: status === 'breaks' ? 'unknown' : status, text: texts[status] };
}

/** Lists the notes on one file, the worst first. Marks that are yet to come have none. */
export function notesOn(proof: Proof, path: string): LineNote[] {
  const isOwn = (mark: LineMark | HunkMark): boolean =>
    mark.path === path && mark.reason !== NOT_REACHED;
  const hunks = takenOut(proof).filter(
    (hunk) => isOwn(hunk) && !(hunk.status === 'breaks' && hunk.addsNothing),
  );
  return [...proof.lines.filter(isOwn).map(ofStatement), ...hunks.map(ofHunk)].sort(
    (a, b) => NOTE_STATUSES.indexOf(a.status) - NOTE_STATUSES.indexOf(b.status),
  );
}
