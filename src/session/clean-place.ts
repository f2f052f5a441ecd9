import type { Place } from '../exec/place';
import type { Boundary } from '../policy/boundary';
import { installsAmong } from './installs';
import type { Session } from './session';
import type { Subject } from './subject';

/** Then only the agent's own place can run a check, and only one at a time. */
export async function hasInstalls({ chat }: Session): Promise<boolean> {
  return (await installsAmong(chat.ledger.runs)).length > 0;
}

/** Does the work where the subject can be seen, and adds the doubts that the place brings. */
export async function inCleanPlace<T>(
  session: Session,
  { subject, boundary, lane = 0 }: { subject: Subject; boundary: Boundary; lane?: number },
  work: (place: Place) => Promise<T>,
): Promise<T> {
  const { places, leftovers } = session;
  if (!subject.drafted) {
    const result = await work(await places.get('real', boundary));
    await subject.followDisk();
    return result;
  }
  if (!(await hasInstalls(session))) {
    const clean = await places.get(lane === 0 ? 'checks' : `checks${lane}`, boundary);
    await clean.discardLeftovers();
    return work(clean);
  }
  // What the agent installed is only in its own place, which is cleaned of all else.
  const agents = await places.get('draft', boundary);
  await agents.discardLeftovers(await leftovers.notInstalled(await agents.leftovers()));
  const before = await agents.leftovers();
  const result = await work(agents);
  const doubts = await leftovers.account({
    ...subject.outline,
    kind: 'check',
    isPure: true,
    builds: false,
    before,
    after: await agents.leftovers(),
  });
  subject.doubts.push(...doubts);
  return result;
}
