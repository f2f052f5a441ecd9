import { posix } from 'node:path';
import { parseToml } from '../../text/toml';
import { ancestorsOf } from '../../workspace/paths';
import { type FoundCheck, needs, type ProjectFolder } from '../find/folder';
import { inToml } from '../settings';
import type { ReadText, Runner, TestFile, TestResult } from './runner';
import { sectionsOf, total, withCounts } from './text';

// Stable Cargo has no report, so its own text is kept, before any filter or prefix. nextest has one.
const WRAPPER = String.raw`
for word; do case $word in [+-]*) ;; *) break ;; esac; done
case $word in
test | t)
  leave
  { "$real" "$@"; echo $? >"$report.status"; } | tee "$report.txt"
  exit "$(cat "$report.status")" ;;
nextest)
  case " $* " in *" nextest run "*) ;; *) exec "$real" "$@" ;; esac
  leave
  printf '[profile.default.junit]\npath = "%s"\n' "$report.xml" >"$report.toml"
  for word; do
    shift
    set -- "$@" "$word"
    [ "$word" = nextest ] && set -- "$@" --tool-config-file "redline:$report.toml"
  done
  "$real" "$@"
  finish $? ;;
*) exec "$real" "$@" ;;
esac`;

const STATUS = { ok: 'passed', ignored: 'skipped' } as const;

function readText(lines: string[]): TestResult[] {
  const summaries = lines.filter((line) => /^test result: (ok|FAILED)\. \d+ passed;/.test(line));
  const printed = sectionsOf(
    lines,
    /^---- (.+) stdout ----$/,
    /^(failures:|successes:|stack backtrace:|note: run with)/,
  );
  const printedBy = new Map(printed.map(({ name, lines: own }) => [name, own]));
  // With --nocapture a failure has no section of its own.
  const lists = sectionsOf(lines, /^(failures):$/, /^\S/);
  const names = lists.flatMap((list) => list.lines.filter((line) => /^ {4}\S/.test(line)));
  const failed = total(summaries, /(\d+) failed/);
  const failures = names.slice(0, failed).map((line): TestResult => {
    const name = line.trim();
    const own = printedBy.get(name) ?? [];
    const inDocs = name.replace(/^(\S+\.rs) - .*\(line (\d+)\)$/, '$1:$2');
    const message = own.filter((text) => !/^thread '.*panicked at \S+:$/.test(text)).join('\n');
    return { name, status: 'failed', message, trace: [inDocs, ...own].join('\n') };
  });
  const others = lines.flatMap((line) => {
    const [, name, word] = /^test (.+) \.\.\. (ok|ignored)\b/.exec(line) ?? [];
    return name ? { name, status: STATUS[word as keyof typeof STATUS] } : [];
  });
  return withCounts([...failures, ...others], {
    failed,
    passed: total(summaries, /(\d+) passed/),
    skipped: total(summaries, /(\d+) ignored/),
  });
}

/** Lists the features that Cargo turns on by default, with those that they turn on in turn. */
function defaultFeatures(text: string): string {
  const features = new Map(Object.entries(parseToml(text)?.features ?? {}));
  const on = new Set(['default']);
  for (const name of on)
    for (const other of [features.get(name) ?? []].flat()) on.add(String(other));
  return [...on].slice(1).sort().join();
}

export function rustTestsIn(text: string): string[] {
  const pattern =
    /#\[[\w:]*test\b[^\]\n]*\](?:[ \t]*\/\/.*\n)?\s*(?:#\[.*\n\s*)*(?:pub )?(?:async )?fn (\w+)/g;
  return [...text.matchAll(pattern)].map(([, name = '']) => name);
}

async function choose(file: string, { path, text }: TestFile, read: ReadText): Promise<string[]> {
  let crate = '';
  for (const dir of ancestorsOf(path)) if (await read(`${dir}/Cargo.toml`)) crate = dir;
  const inside = posix.relative(crate, path);
  const manifest = ['--manifest-path', `${file.slice(0, -inside.length)}Cargo.toml`];
  const [, target, module] = /^tests\/([^/]+?)(?:\.rs$|\/(.*))/.exec(inside) ?? [];
  const names = ['--', ...rustTestsIn(text)];
  if (target)
    return [...manifest, '--test', target, ...(module && module !== 'main.rs' ? names : [])];
  const isLibrary =
    !/^src\/(main\.rs|bin\/)/.test(inside) && (await read(posix.join(crate, 'src/lib.rs')));
  return [...manifest, isLibrary ? '--lib' : '--bins', ...names];
}

/** Returns the flag that makes Cargo cover a whole workspace. In doubt, a check covers more. */
export function allCrates(folder: ProjectFolder): string {
  const table = parseToml(folder.text('Cargo.toml') ?? '');
  return !table || table.workspace ? ' --workspace' : '';
}

function find(folder: ProjectFolder): FoundCheck | undefined {
  if (!folder.has('Cargo.toml')) return undefined;
  const all = allCrates(folder);
  return { command: `cargo test${all}`, problem: needs('cargo'), coversInner: all !== '' };
}

export const cargo: Runner = {
  name: 'Cargo',
  call: /^cargo( [+-]\S+)* (test|t|nextest run)( |$)/,
  settings: [
    [/^Cargo\.toml$/, defaultFeatures],
    [
      /^Cargo\.toml$/,
      inToml(
        ...['lib', 'test', 'bin', 'lints', 'profile.test', 'profile.dev'],
        ...['members', 'default-members', 'exclude', 'lints'].map((key) => `workspace.${key}`),
        ...['lib', 'bins', 'tests', 'examples', 'benches'].map((key) => `package.auto${key}`),
      ),
    ],
    [
      /^(config\.toml|nextest\.toml|\.?clippy\.toml)$/,
      inToml('alias', 'build', 'env', 'target', 'profile'),
    ],
  ],
  find,
  wrappers: { cargo: WRAPPER },
  readText,
  oneFile: {
    start: /^cargo( \+\S+)? (test|t)\b/,
    files: /\.rs$/,
    takesValue: /^(-F|--(features|target|profile))$/,
    dropped:
      /^(--|-p|--(workspace|all|all-targets|lib|bins|tests?|doc|package|exclude|manifest-path))(=|$)/,
    choose,
  },
};
