import { Line } from '../checks/line';
import type { Run } from '../exec/run';

/** The installs that succeeded on the draft. What they fetched is ignored, and is not accepted. */
export async function installsAmong(runs: Run[]): Promise<string[]> {
  const installs = new Set<string>();
  for (const { install, drafted, content, command, exitCode } of runs) {
    const isFromVersion1 = content !== undefined && exitCode === 0;
    const part = isFromVersion1 ? (await Line.read(command)).installPart() : drafted && install;
    if (part) installs.add(part);
  }
  return [...installs];
}
