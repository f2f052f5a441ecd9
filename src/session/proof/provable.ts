import { currentState } from '../../changes/changeset';
import { Review } from '../../changes/review';
import { Parts } from '../../checks/proof/parts';
import type { Proof } from '../../checks/proof/proof';
import { Boundary } from '../../policy/boundary';
import { type WorkingChanges, workingChanges } from '../../project/working-changes';
import { Problem } from '../../util/errors';
import { newId } from '../../util/hash';
import { uniqueBy } from '../../util/lists';
import { someOf } from '../../util/text';
import { GitRules } from '../../workspace/git-rules';
import { rootDir, sameState } from '../../workspace/workspace';
import type { Session } from '../session';
import { Subject } from '../subject';

/** A change in parts, and the content that has all of them. */
export interface Provable extends Pick<Proof, 'of' | 'base' | 'leftOut'> {
  parts: Parts;
  subject: Subject;
}

/** The hunks that are ticked. */
export async function ofDraft(session: Session): Promise<Provable> {
  await session.refresh();
  const { review } = session.draft;
  if (!review) throw new Problem('There is no draft to prove.');
  const whole = await session.draft.selection();
  const [parts, subject] = await Promise.all([
    Parts.of(review, whole),
    Subject.ofDraft(session, whole, await session.evidence.peekSources()),
  ]);
  return { of: 'draft', parts, subject, leftOut: parts.leftOut };
}

/** The files are read before the changes, so that a save in between shows as one. */
async function ofFiles(
  session: Session,
  find: () => Promise<WorkingChanges>,
  base?: string,
): Promise<Provable> {
  const { workspace } = session.host;
  const unsaved = workspace.unsaved();
  if (unsaved.length > 0)
    throw new Problem(`Proof is about the saved files. Save ${someOf(unsaved)} first.`);
  const sources = await session.evidence.peekSources();
  const { changes, leftOut } = await find();
  const parts = await Parts.of(await Review.open(newId(), changes, workspace), new Map());
  const subject = Subject.ofChangedFiles(session, sources, parts.only([]));
  return { of: 'files', base, parts, subject, leftOut: [...parts.leftOut, ...leftOut] };
}

/** Whoever wrote it. */
export function ofWorkingTree(session: Session, base: string | undefined): Promise<Provable> {
  const { workspace } = session.host;
  return ofFiles(
    session,
    async () => workingChanges(workspace, await Boundary.load(workspace, true), base),
    base,
  );
}

/** The chat's draft or, without one, what its edits and commands have written. */
export function ofWork(session: Session): Promise<Provable> {
  const { chat, draft, edits, host } = session;
  if (draft.exists) return ofDraft(session);
  return ofFiles(session, async () => {
    const writes = chat.events.flatMap((event) =>
      event.type === 'checkpoint' || event.type === 'changed' ? event.files : [],
    );
    const { isHidden } = await Boundary.load(host.workspace, true);
    const rules = new GitRules(rootDir(host.workspace));
    const changes = [];
    for (const { path, base } of await edits.checkpoints.load(
      uniqueBy(writes, (file) => file.path),
    )) {
      // Rewind also covers what commands do to files that are no sources.
      const isSource = chat.ledger.changedFiles.has(path) || !(await rules.ignores(path, false));
      if (isHidden(path) || !isSource) continue;
      const next = await currentState(host.workspace, path);
      if (!sameState(base, next)) changes.push({ path, base, next });
    }
    return { changes, leftOut: [] };
  });
}
