import { posix } from 'node:path';
import { needs } from '../find/folder';
import type { Runner, TestResult } from './runner';

// With -json the console would change, so each test program is run through a script of ours instead.
const WRAPPER = `
[ "$1" = test ] || exec "$real" "$@"
shift
leave
"$real" test -count=1 -exec "'$hooks/go-test' '$report'" "$@"
finish $?`;

// Without -v, the console gets what the program would have printed without it.
const RUNS_TESTS = String.raw`#!/bin/sh
kept=$1.$$.txt; program=$2; shift 2
grep -qsxF "$PWD" "$(dirname "$0")/skipped" && exit 0
[ -f "$(dirname "$0")/bails" ] && set -- -test.failfast "$@"
case " $* " in
*" -test.v="*) "$program" "$@" >"$kept" 2>&1; status=$?; cat "$kept" ;;
*)
  "$program" -test.v=true "$@" >"$kept" 2>&1; status=$?
  awk '/^=== (RUN|CONT|NAME|PAUSE) / { name = $3; next }
    /^ *--- (PASS|SKIP): / { next }
    /^ *--- FAIL: / { print; printf "%s", logs[$3]; next }
    /^    / && name { logs[name] = logs[name] $0 "\n"; next }
    { print }' "$kept" ;;
esac
[ $status = 0 ] && word=ok || word=FAIL
printf '\n%s\t%s\n' $word "$PWD" >>"$kept"
exit $status`;

const PACKAGE = /^(ok|FAIL) *\t(.+?)(\t| \[|$)/;
const STATUS = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' } as const;

interface Test {
  name: string;
  lines: string[];
  status?: TestResult['status'];
}

/** Returns the tests of one package. A test that only holds other tests is not counted. */
function testsIn(lines: string[]): Test[] {
  const tests = new Map<string, Test>();
  let open: Test | undefined;
  for (const line of lines) {
    const [, state, name] =
      /^(?: *--- (PASS|FAIL|SKIP):|=== (?:RUN|CONT|NAME)) +(\S+)/.exec(line) ?? [];
    if (name) {
      open = tests.get(name) ?? { name, lines: [] };
      open.status = STATUS[state as keyof typeof STATUS] ?? open.status;
      tests.set(name, open);
    } else if (!/^(PASS|FAIL|exit status \d+)$|^=== /.test(line)) {
      open?.lines.push(line);
    }
  }
  const parents = new Set<string>();
  for (const { name, status } of tests.values()) {
    const parent = tests.get(name.slice(0, Math.max(0, name.lastIndexOf('/'))));
    if (parent && (parent.status !== 'failed' || status === 'failed')) parents.add(parent.name);
  }
  return [...tests.values()].filter(({ name }) => !parents.has(name));
}

/** Go names a file without its folder, which is the end of the package's name. */
function resultOf({ name, lines, status = 'failed' }: Test, goPackage: string): TestResult {
  const stack = lines.findIndex((line) => /^goroutine \d+/.test(line));
  return {
    name,
    status,
    group: goPackage,
    isCutShort: lines.some((line) => line.startsWith('panic: test timed out')),
    message: lines.slice(0, stack === -1 ? undefined : stack).join('\n'),
    trace: lines.map((line) => line.replace(/^\s+(?=[\w.-]+\.go:\d)/, ` ${goPackage}/`)).join('\n'),
  };
}

function readText(all: string[]): TestResult[] {
  // With -json, Go marks its own lines with this character.
  const lines = all.map((line) => line.replaceAll('\x16', ''));
  const results: TestResult[] = [];
  let start = 0;
  for (const [index, line] of lines.entries()) {
    const [, word, name = ''] = PACKAGE.exec(line) ?? [];
    if (!word) continue;
    const own = lines.slice(start, index);
    start = index + 1;
    // A program that succeeds may print the failures of tests that it ran as samples.
    const tests = testsIn(own).filter(
      ({ status = 'failed' }) => word === 'FAIL' || status !== 'failed',
    );
    if (word === 'FAIL' && tests.length === 0) tests.push({ name, lines: own, status: 'unloaded' });
    for (const test of tests) results.push(resultOf(test, name));
  }
  return results;
}

/** A test's group is the folder of its package or, with no wrapper, the package's name. */
const declares: Runner['declares'] = ({ path, text }, { name, group }) => {
  const folder = posix.dirname(path);
  const isInPackage = folder === '.' || group.endsWith(`/${folder}`);
  return path.endsWith('_test.go') && isInPackage && text.includes(`func ${name.split('/')[0]}(`);
};

export const go: Runner = {
  name: 'Go',
  call: /^(go test|gotestsum)( |$)/,
  settings: [[/^go\.work$/]],
  // Where there is no wrapper, only -v makes Go name its tests.
  find: (folder) =>
    folder.has('go.mod') ? { command: 'go test -v ./...', problem: needs('go') } : undefined,
  wrappers: { go: WRAPPER },
  files: { 'go-test': RUNS_TESTS },
  options: () => ({ GOFLAGS: process.platform === 'win32' ? '-count=1' : '' }),
  readText,
  serves: /_test\.go$|(^|\/)testdata\//,
  declares,
  isolatesGroups: true,
};
