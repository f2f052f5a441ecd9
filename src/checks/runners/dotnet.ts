import { needs } from '../find/folder';
import { without } from '../settings';
import type { Runner, TestResult } from './runner';
import { total, withCounts } from './text';

/** VSTest prints a line for each project, and the newer platform a line for each count. */
function readText(lines: string[]): TestResult[] {
  const summaries = lines.filter((line) =>
    /^((Passed|Failed|Skipped)! +- |Test summary: | *(failed|succeeded|passed|skipped): \d+$)/i.test(
      line,
    ),
  );
  const failed = total(summaries, /[Ff]ailed: +(\d+)/);
  const names = lines.flatMap(
    (line) => /^ *[Ff]ailed (.+) [[(][^[(]*s[\])]$/.exec(line)?.[1] ?? [],
  );
  return withCounts(
    names.slice(0, failed).map((name) => ({ name, status: 'failed' })),
    {
      failed,
      passed: total(summaries, /(?:Passed|succeeded): +(\d+)/),
      skipped: total(summaries, /[Ss]kipped: +(\d+)/),
    },
  );
}

export const dotnet: Runner = {
  name: '.NET',
  call: /^dotnet test( |$)/,
  settings: [
    [/\.(runsettings|slnx?)$/],
    [/\.([cf]sproj|props)$/, without(/<(Package|Project)Reference [^>]*\/>|<\/?ItemGroup>/g)],
  ],
  find: (folder) =>
    folder.matches(/\.(slnx?|[cf]sproj)$/)
      ? { command: 'dotnet test', problem: needs('dotnet'), coversInner: true }
      : undefined,
  readText,
};
