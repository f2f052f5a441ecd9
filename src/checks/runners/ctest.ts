import { type FoundCheck, IS_WINDOWS, needs, type ProjectFolder } from '../find/folder';
import type { Runner, TestResult } from './runner';

// CTest writes JUnit from version 3.21.
const WRAPPER = `
"$real" --help | grep -q -e --output-junit || exec "$real" "$@"
leave
"$real" --output-junit "$report.xml" "$@"
finish $?`;

const RESULT = /^ *\d+\/\d+ Test +#\d+: (.+?) \.+ *(?:\*{3})?(.+?) +[\d.]+ sec$/;

/** A generated Makefile calls CTest by its full path, which no wrapper stands in for. */
function readText(lines: string[]): TestResult[] {
  return lines.flatMap((line): TestResult | [] => {
    const [, name, message = ''] = RESULT.exec(line) ?? [];
    const isSkipped = /Skipped|Disabled/.test(message);
    const status = message === 'Passed' ? 'passed' : isSkipped ? 'skipped' : 'failed';
    return name ? { name, status, message } : [];
  });
}

function find(folder: ProjectFolder): FoundCheck | undefined {
  const hasTests = /^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))/im;
  if (!hasTests.test(folder.text('CMakeLists.txt') ?? '')) return undefined;
  const made = folder
    .names()
    .find((name) => /^[\w.-]+$/.test(name) && folder.has(`${name}/CMakeCache.txt`));
  // Without a build folder of the user's, it builds where nothing is added to the project.
  const build = made ?? (IS_WINDOWS ? '"$env:SCRATCH/build"' : '"$SCRATCH/build"');
  const steps = [
    ...(made ? [] : [`cmake -B ${build}`]),
    `cmake --build ${build}`,
    `ctest --test-dir ${build} --output-on-failure`,
  ];
  return { command: steps.join(' && '), problem: needs('cmake'), coversInner: true };
}

export const ctest: Runner = {
  name: 'CTest',
  call: /^ctest( |$)/,
  settings: [
    [/^CTestCustom\.cmake$/],
    // A new source or a new test changes this file too, so only what excuses a test counts.
    [
      /^CMakeLists\.txt$/,
      (text) => text.match(/\b(WILL_FAIL|DISABLED|(PASS|SKIP)_RE\w+)\b.*/g)?.join() ?? '',
    ],
  ],
  find,
  wrappers: { ctest: WRAPPER },
  readText,
};
