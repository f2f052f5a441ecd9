import { DEFAULT_CHECK_SECONDS } from '../checks/check';
import { Boundary } from '../policy/boundary';
import { Problem } from '../util/errors';
import type { Runnable } from './checker';
import type { Session } from './session';
import { Subject } from './subject';

export class NoChecks extends Problem {
  constructor() {
    super('No check is chosen. Run Redline: Choose Checks.');
  }
}

/** The named checks or, failing those, the ones that the agent has run, which nobody has confirmed. */
async function checksOf({ evidence }: Session): Promise<Runnable[]> {
  const named = await evidence.named();
  if (named.length > 0) return named;
  return evidence.verdict.checks.map(({ command, folder, result }) => {
    const { key, kind } = result ?? {};
    return { command, folder, key, kind, seconds: DEFAULT_CHECK_SECONDS, approved: false };
  });
}

/** Runs the checks on the ticked hunks or, without a draft, on the real files. */
export function checkNow(session: Session): Promise<void> {
  const { draft, host, checker } = session;
  return session.occupy(async (signal) => {
    if (!host.settings().trusted) throw new Problem('Checks do not run in an untrusted workspace.');
    await session.refresh();
    const checks = await checksOf(session);
    if (checks.length === 0) throw new NoChecks();
    const subject = draft.exists
      ? await Subject.ofDraft(session, await draft.selection())
      : await Subject.ofRealFiles(session);
    const boundary = await Boundary.load(host.workspace, true);
    await checker.run(checks, subject, boundary, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
    await session.refresh();
  });
}
