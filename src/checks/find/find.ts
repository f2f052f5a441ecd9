import { join } from 'node:path';
import { type Check, checkOf, titleOf } from '../check';
import { MAKEFILES, parseMakefile } from '../makefile';
import { type Candidate, Folder, IS_WINDOWS, needs } from './folder';
import { findInPackage } from './node';
import { findInPython } from './python';

export interface Found {
  checks: Check[];
  /** For each check that is set up and cannot be used, a sentence that says so. */
  leftOut: string[];
}

const NOT_A_PROJECT =
  /^(\.|node_modules$|vendor$|third_party$|examples?$|docs?$|tests?$|target$|build$|dist$)/;

function findInCargo(folder: Folder): Candidate[] {
  const manifest = folder.text('Cargo.toml');
  if (manifest === undefined) return [];
  const all = /^\[workspace\]/m.test(manifest) ? ' --workspace' : '';
  const tests: Candidate = { kind: 'tests', command: `cargo test${all}`, problem: needs('cargo') };
  const lints = folder.has('clippy.toml', '.clippy.toml') || /lints\.clippy/.test(manifest);
  const problem = needs('cargo-clippy');
  return lints ? [tests, { kind: 'lint', command: `cargo clippy${all}`, problem }] : [tests];
}

function findInGo(folder: Folder): Candidate[] {
  if (!folder.has('go.mod')) return [];
  const found: Candidate[] = [
    // Only with -v does it say which tests ran, and which were skipped.
    { kind: 'tests', command: 'go test -v ./...', problem: needs('go') },
    { kind: 'lint', command: 'go vet ./...', problem: needs('go') },
  ];
  if (folder.names().some((name) => name.startsWith('.golangci.'))) {
    found.push({ kind: 'lint', command: 'golangci-lint run', problem: needs('golangci-lint') });
  }
  return found;
}

function findInBuildTools(folder: Folder): Candidate[] {
  const tests = (program: string, args: string, wrapper?: string): Candidate =>
    wrapper && folder.has(wrapper)
      ? {
          kind: 'tests',
          command: `${IS_WINDOWS ? '.\\' : './'}${wrapper} ${args}`,
          problem: needs('java'),
        }
      : { kind: 'tests', command: `${program} ${args}`, problem: needs(program) };
  const has = (pattern: RegExp): boolean => folder.names().some((name) => pattern.test(name));
  return [
    has(/^pom\.xml$/) ? tests('mvn', 'test', 'mvnw') : [],
    has(/^(build|settings)\.gradle(\.kts)?$/) ? tests('gradle', 'test', 'gradlew') : [],
    has(/\.(slnx?|[cf]sproj)$/) ? tests('dotnet', 'test') : [],
  ].flat();
}

function findInMakefile(folder: Folder): Candidate[] {
  const text = MAKEFILES.map((name) => folder.text(name)).find((found) => found !== undefined);
  const targets = parseMakefile(text ?? '').rules.flatMap((rule) => rule.targets);
  const wanted = [
    ['tests', ['test', 'tests', 'check']],
    ['types', ['typecheck', 'type-check']],
    ['lint', ['lint']],
  ] as const;
  return wanted.flatMap(([kind, names]) => {
    const name = names.find((candidate) => targets.includes(candidate));
    return name ? { kind, command: `make ${name}`, problem: needs('make') } : [];
  });
}

async function findIn(dir: string, path: string): Promise<Found> {
  const folder = new Folder(join(dir, path));
  const own = [
    ...(await findInPackage(folder)),
    ...[findInPython, findInCargo, findInGo, findInBuildTools].flatMap((find) => find(folder)),
  ];
  // A Makefile mostly calls the same tools again.
  const isMissing = ({ kind }: Candidate): boolean =>
    !own.some((other) => other.kind === kind && !other.problem);
  const all = [...own, ...findInMakefile(folder).filter(isMissing)];
  return {
    checks: all.flatMap(({ command, problem }) => (problem ? [] : checkOf(command, path))),
    leftOut: all.flatMap(({ command, problem }) =>
      problem ? `${titleOf({ command, folder: path })} is left out: ${problem}.` : [],
    ),
  };
}

/** The project's tests, type check and linter. If its top has none, those of the folders in it. */
export async function findChecks(dir: string): Promise<Found> {
  const top = await findIn(dir, '');
  if (top.checks.length + top.leftOut.length > 0) return top;
  const inner: Found[] = [];
  for (const name of new Folder(dir).names()) {
    const isFolder = new Folder(dir).names(name).length > 0;
    if (isFolder && !NOT_A_PROJECT.test(name)) inner.push(await findIn(dir, name));
  }
  return {
    checks: inner.flatMap(({ checks }) => checks),
    leftOut: inner.flatMap(({ leftOut }) => leftOut),
  };
}
