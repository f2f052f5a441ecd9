import { type Check, checkOf, keyOf, type NamedCheck } from '../checks/check';
import { findChecks } from '../checks/find/find';
import type { ChosenChecks } from '../host/host';
import { uniqueBy } from '../util/lists';

const AUTO = 'auto';

/** `approved` were named by this machine's user, and `requested` by someone who may not approve. */
export async function resolveChecks(
  dir: string,
  approved: string[],
  requested: string[],
  ofProject?: Check[],
): Promise<ChosenChecks> {
  const isAuto = [...approved, ...requested].includes(AUTO);
  const found = isAuto ? await findChecks(dir, ofProject) : { checks: [], tests: [], leftOut: [] };
  const resolve = (commands: string[], isApproved: boolean): NamedCheck[] =>
    commands
      .flatMap((command) => (command === AUTO ? found.checks : checkOf(command)))
      .map((check) => ({ ...check, approved: isApproved }));
  const none = 'No check that can run was found in this project. Name one with --check COMMAND.';
  const noTests =
    'No tests were found, so only the other checks run. Name them with --check COMMAND.';
  return {
    checks: uniqueBy([...resolve(approved, true), ...resolve(requested, false)], keyOf),
    areWanted: approved.length + requested.length > 0,
    notices: [
      ...found.leftOut,
      ...(isAuto && found.tests.length === 0 ? [found.checks[0] ? noTests : none] : []),
    ],
  };
}
