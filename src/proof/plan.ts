import type { FileReview } from '../changes/file-review';
import type { Part, Parts } from './parts';
import type { Proof } from './proof';
import type { ChangedCode, Statement } from './statements/changed-code';
import type { TestRole } from './test-files';

export const NOTHING_TO_ALTER = 'It has only imports, declarations, logging or wording.';

/** What each part of a change is, and so how it is to be proved. */
export class ProofPlan {
  /** The parts are those of the change, but that tests among the code are cut from it. */
  parts: Parts;
  readonly code = new Map<FileReview, ChangedCode>();
  /** These hunks have the marks of their statements. */
  readonly byLines = new Map<Part, Statement[]>();
  /** These are taken out whole. */
  readonly whole: Part[] = [];
  /** These are the tests and what serves them. */
  readonly ofTests: Part[] = [];
  readonly roles = new Map<FileReview, TestRole>();
  readonly leftOut: Proof['leftOut'] = [];
  readonly waivers: Proof['waivers'] = [];

  constructor(parts: Parts) {
    this.parts = parts;
  }

  get testFiles(): FileReview[] {
    return [...this.roles].flatMap(([file, role]) => (role === 'test' ? file : []));
  }

  get hasCode(): boolean {
    return this.byLines.size + this.whole.length > 0;
  }

  /** Lists the statements that get a mark. */
  static statementsIn({ statements }: ChangedCode): Statement[] {
    return statements.filter(
      ({ waiver, marker, mutants }) => !waiver && (marker || mutants.length > 0),
    );
  }
}
