import { NO_GRANTS, namesOf } from '../exec/grants';
import { Allowances } from '../host/allowances';
import { hostWithoutModel } from '../library/node-host';
import { asUsage, EXIT_STATUS } from './exit';
import { stdout } from './terminal';

export async function showGrants({
  root,
  withdraw,
}: {
  root?: string;
  withdraw?: boolean;
}): Promise<number> {
  const allowances = new Allowances(await asUsage(() => hostWithoutModel({ root })));
  const names = namesOf(await allowances.grants());
  if (withdraw)
    await allowances.update(() => ({ granted: NO_GRANTS, declined: NO_GRANTS, settings: {} }));
  stdout.line(
    names.length > 0
      ? `${withdraw ? 'Withdrawn' : 'Granted'}: ${names.join(', ')}`
      : 'Nothing is granted in this workspace.',
  );
  return EXIT_STATUS.finished;
}
