import type { CheckResult } from '../checks/check';
import type { Definition } from '../checks/definition';
import { obstacleTo, outcomeOf } from '../checks/outcome';
import type { Place } from '../exec/place';
import { type Finished, wholeOutput } from '../exec/run';
import type { Subject } from './subject';

export type Measured = Omit<
  CheckResult,
  'command' | 'folder' | 'key' | 'source' | 'content' | 'drafted'
>;

interface Setting {
  subject: Subject;
  place: Place;
  folder: string;
  definition: Pick<Definition, 'runsNothing'>;
  /** Doubts about what the change does to the check. */
  altered?: string[];
}

/** What a finished run of a check shows, and all that it printed. */
export async function measure(
  { run, cause, job, ms, watched, changes, doubts, obstacleIn }: Finished,
  { subject, place, folder, definition, altered = [] }: Setting,
): Promise<{ measured: Measured; output: string }> {
  const steps = [...watched.values()];
  const exitCode = run.exitCode || steps.find((step) => step.exitCode)?.exitCode || run.exitCode;
  const outputs = [steps.map(({ piped }) => piped).join(''), await wholeOutput(job)];
  const outcome = outcomeOf(
    { cause, exitCode },
    outputs,
    subject.originOf(place.dir, folder),
    definition,
  );
  const measured = {
    ...outcome,
    obstacle: obstacleTo(outcome, obstacleIn),
    doubts: [...outcome.doubts, ...altered, ...doubts, ...subject.doubtsAboutChanges(changes)],
    exitCode,
    ms,
    outputFile: run.outputFile,
  };
  return { measured, output: outputs.join('') };
}
