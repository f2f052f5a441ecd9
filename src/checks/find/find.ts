import { join } from 'node:path';
import { isPythonEnvironment } from '../../exec/venvs';
import { parseToml } from '../../text/toml';
import { parseJson } from '../../util/text';
import { GitRules } from '../../workspace/git-rules';
import { statAt } from '../../workspace/list-tree';
import { joinPath } from '../../workspace/paths';
import { type Check, checkOf, titleOf } from '../check';
import { ProjectFolder } from './folder';
import { type OfferedCheck, offersIn } from './offers';
import { ciOf } from './workflows';

export interface FoundChecks {
  checks: Check[];
  /** These are the checks that run tests. */
  tests: Check[];
  /** Holds a sentence about each check that is set up but cannot be used. */
  leftOut: string[];
}

const MAX_DEPTH = 3;
const MAX_FOLDERS = 2000;
const NOT_A_PROJECT =
  /^(\.|(node_modules|vendor|third_party|examples?|samples?|templates?|docs?|src|tests?|testdata|(__)?fixtures(__)?|bench(es|marks?)?|fuzz|target|build|dist)$)/;
const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.py|requirements\.txt|manage\.py|go\.mod|Cargo\.toml|pom\.xml|Gemfile|CMakeLists\.txt|Makefile)$|\.(gradle(\.kts)?|slnx?|[cf]sproj)$/;
const PARSERS = { 'package.json': parseJson, 'pyproject.toml': parseToml, 'Cargo.toml': parseToml };

function brokenManifests(folder: ProjectFolder, path: string): string[] {
  return Object.entries(PARSERS).flatMap(([name, parse]) => {
    const text = folder.text(name);
    const format = name.endsWith('.json') ? 'JSON' : 'TOML';
    return text !== undefined && parse(text) === undefined
      ? `${joinPath(path, name)} is not valid ${format}, so its checks cannot be read. Mend it first.`
      : [];
  });
}

/** Finds the tests, the type check and the linter of each project in a workspace, unless it has `named` its own. */
export async function findChecks(dir: string, named?: Check[]): Promise<FoundChecks> {
  if (named) return { checks: named, tests: named, leftOut: [] };
  const found: FoundChecks = { checks: [], tests: [], leftOut: [] };
  const [ci, rules] = [ciOf(new ProjectFolder(dir)), new GitRules(dir)];
  const queue = [{ path: '', depth: 0, above: [] as OfferedCheck[] }];
  for (const { path, depth, above } of queue) {
    const folder = new ProjectFolder(join(dir, path));
    const isProject = depth === 0 || folder.matches(MANIFEST);
    const isCovered = ({ kind, language }: OfferedCheck): boolean =>
      above.some(
        (outer) =>
          outer.kind === kind && (!outer.language || !language || outer.language === language),
      );
    const offers = (isProject ? await offersIn(folder, path, ci) : []).filter(
      (one) => !isCovered(one),
    );
    if (isProject) found.leftOut.push(...brokenManifests(folder, path));
    for (const { command, problem, kind } of offers) {
      const check = checkOf(command, path);
      if (problem) found.leftOut.push(`${titleOf(check)} is left out: ${problem}.`);
      else found.checks.push(check);
      if (!problem && kind === 'tests') found.tests.push(check);
    }

    const covering = [...above, ...offers.filter((one) => one.coversInner && !one.problem)];
    for (const name of depth < MAX_DEPTH ? folder.names() : []) {
      const [inner, file] = [joinPath(path, name), join(folder.dir, name)];
      if (NOT_A_PROJECT.test(name) || queue.length >= MAX_FOLDERS) continue;
      if (!statAt(file)?.isDirectory() || isPythonEnvironment(file)) continue;
      if (!(await rules.ignores(inner, true)))
        queue.push({ path: inner, depth: depth + 1, above: covering });
    }
  }
  if (queue.length >= MAX_FOLDERS)
    found.leftOut.push(`Only the first ${MAX_FOLDERS} folders were searched for checks.`);
  return found;
}
