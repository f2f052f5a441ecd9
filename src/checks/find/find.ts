import { join } from 'node:path';
import { parseToml, valueAt } from '../../text/toml';
import { type Check, checkOf, titleOf } from '../check';
import { MAKEFILES, parseMakefile } from '../makefile';
import { type FoundCheck, IS_WINDOWS, needs, ProjectFolder } from './folder';
import { findInPackage } from './node';
import { findInPython } from './python';

export interface FoundChecks {
  checks: Check[];
  /** Holds a sentence about each check that is set up but cannot be used. */
  leftOut: string[];
}

const NOT_A_PROJECT =
  /^(\.|node_modules$|vendor$|third_party$|examples?$|docs?$|tests?$|target$|build$|dist$)/;

function findInCargo(folder: ProjectFolder): FoundCheck[] {
  const manifest = folder.text('Cargo.toml');
  if (manifest === undefined) return [];
  const table = parseToml(manifest);
  // In doubt, the check covers more.
  const all = !table || table.workspace ? ' --workspace' : '';
  const tests: FoundCheck = { kind: 'tests', command: `cargo test${all}`, problem: needs('cargo') };
  const lints =
    folder.has('clippy.toml', '.clippy.toml') ||
    ['lints.clippy', 'workspace.lints.clippy'].some((key) => valueAt(table, key));
  const problem = needs('cargo-clippy');
  return lints ? [tests, { kind: 'lint', command: `cargo clippy${all}`, problem }] : [tests];
}

function findInGo(folder: ProjectFolder): FoundCheck[] {
  if (!folder.has('go.mod')) return [];
  const found: FoundCheck[] = [
    // Only with -v does go test say which tests ran, and which were skipped.
    { kind: 'tests', command: 'go test -v ./...', problem: needs('go') },
    { kind: 'lint', command: 'go vet ./...', problem: needs('go') },
  ];
  if (folder.names().some((name) => name.startsWith('.golangci.'))) {
    found.push({ kind: 'lint', command: 'golangci-lint run', problem: needs('golangci-lint') });
  }
  return found;
}

function findInBuildTools(folder: ProjectFolder): FoundCheck[] {
  const tests = (program: string, args: string, wrapper?: string): FoundCheck =>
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

function findInMakefile(folder: ProjectFolder): FoundCheck[] {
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

async function findIn(dir: string, path: string): Promise<FoundChecks> {
  const folder = new ProjectFolder(join(dir, path));
  const own = [
    ...(await findInPackage(folder)),
    ...[findInPython, findInCargo, findInGo, findInBuildTools].flatMap((find) => find(folder)),
  ];
  // A Makefile mostly calls the same tools again.
  const isMissing = ({ kind }: FoundCheck): boolean =>
    !own.some((other) => other.kind === kind && !other.problem);
  const all = [...own, ...findInMakefile(folder).filter(isMissing)];
  return {
    checks: all.flatMap(({ command, problem }) => (problem ? [] : checkOf(command, path))),
    leftOut: all.flatMap(({ command, problem }) =>
      problem ? `${titleOf({ command, folder: path })} is left out: ${problem}.` : [],
    ),
  };
}

/**
 * Finds the project's tests, type check and linter. If the top folder has none, the folders in it
 * are searched.
 */
export async function findChecks(dir: string): Promise<FoundChecks> {
  const top = await findIn(dir, '');
  if (top.checks.length + top.leftOut.length > 0) return top;
  const inner: FoundChecks[] = [];
  for (const name of new ProjectFolder(dir).names()) {
    const isFolder = new ProjectFolder(dir).names(name).length > 0;
    if (isFolder && !NOT_A_PROJECT.test(name)) inner.push(await findIn(dir, name));
  }
  return {
    checks: inner.flatMap(({ checks }) => checks),
    leftOut: inner.flatMap(({ leftOut }) => leftOut),
  };
}
