import type { LastStep } from './events';

export function stepText(step: LastStep): string {
  switch (step.kind) {
    case 'install':
      return `Run ${step.command}`;
    case 'branch':
      return `Switch to a new branch, ${step.name}`;
    case 'commit':
      return `Commit what you accepted:\n${step.message}`;
    case 'continue':
      return `Stage what you accepted, and continue the ${step.operation}`;
  }
}

/** Names a step where no person is there to take it. */
export function leftText(step: LastStep): string {
  return step.kind === 'install'
    ? `The draft installed dependencies. To have them, run: ${step.command}`
    : `Left for you: ${stepText(step)}`;
}

export function reachedText(reached: Iterable<string>): string | undefined {
  const names = [...reached];
  // A service that was seen to be reached is the database that a migration changes.
  const named = names.length > 1 ? names.filter((name) => name.includes(':')) : names;
  return named.length > 0
    ? `Runs on this draft could write to ${named.join(' and ')}. That data is real, and Reject does not undo it.`
    : undefined;
}
