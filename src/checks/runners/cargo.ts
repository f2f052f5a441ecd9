import { parseToml } from '../../text/toml';
import { type FoundCheck, needs, type ProjectFolder } from '../find/folder';
import { inToml } from '../settings';
import type { Runner, TestResult } from './runner';
import { sectionsOf, total, withCounts } from './text';

// Stable Cargo has no report, so its own text is kept, before any filter or prefix. nextest has one.
const WRAPPER = String.raw`
for word; do case $word in [+-]*) ;; *) break ;; esac; done
case $word in
test | t)
  leave
  if [ -f "$hooks/skipped" ] && [ ! -f "$hooks/bails" ]; then
    case " $* " in *" --no-fail-fast "*) ;; *)
      for each; do
        shift
        set -- "$@" "$each"
        [ "$each" = "$word" ] && set -- "$@" --no-fail-fast && word=
      done ;;
    esac
  fi
  if [ -f "$hooks/only" ]; then
    case " $* " in *" -- "*) ;; *) set -- "$@" -- ;; esac
    while read -r name; do set -- "$@" "$name"; done <"$hooks/only"
  fi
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

const SHOULD_PANIC = / - should panic$/;

/** Each test can be chosen by its name, but for a doctest. */
function groupOf(name: string): string {
  const own = name.replace(SHOULD_PANIC, '');
  return own.includes(' ') ? '' : own;
}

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
    return {
      name,
      group: groupOf(name),
      status: 'failed',
      message,
      trace: [inDocs, ...own].join('\n'),
    };
  });
  const others = lines.flatMap((line) => {
    const [, name, word] = /^test (.+) \.\.\. (ok|ignored)\b/.exec(line) ?? [];
    return name
      ? {
          name: name.replace(SHOULD_PANIC, ''),
          group: groupOf(name),
          status: STATUS[word as keyof typeof STATUS],
        }
      : [];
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

const declares: Runner['declares'] = ({ path, text }, { name }) => {
  const own = /(\w+)$/.exec(name)?.[1];
  const modules = name.split('::').slice(0, -1);
  const isInModule = modules.every(
    (module) => path.split(/[/.]/).includes(module) || text.includes(`mod ${module}`),
  );
  return (
    path.endsWith('.rs') &&
    isInModule &&
    text.includes(`fn ${own}(`) &&
    /#\[[\w:]*test\b/.test(text)
  );
};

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
  serves: /^((?!.*\bsrc\/)(.*\/)?(tests|benches)\/.*|(.*\/)?(\w+_)?tests?)\.rs$/,
  declares,
};
