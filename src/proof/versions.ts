import { posix } from 'node:path';
import type { Candidate } from '../checks/candidate';
import { sha256 } from '../util/hash';
import type { Mentions } from './mentions';
import type { ProofPlan } from './plan';
import type { Suite } from './suite';
import { holds, importOf, looksLikeTests, textOfFile } from './test-files';

/** Tells one version of the code from another, and one version of a group of tests from another. */
export interface Versions {
  code: string;
  ofGroup(group: string): string;
}

/** A changed test file bears on its own groups alone, unless another file imports it. */
export async function versionsOf(
  plan: ProofPlan,
  suite: Suite,
  candidate: Candidate,
  mentions: Mentions,
): Promise<Versions> {
  const texts = new Map<string, string>();
  const apart = new Set<string>();
  for (const file of plan.testFiles.filter((own) => !plan.code.has(own))) {
    const others = mentions.paths.filter((path) => path !== file.path && looksLikeTests(path));
    const own = textOfFile(file);
    const groups = new Set(
      suite.tests.filter((test) => holds(own, test)).map(({ group }) => group),
    );
    // A test is often named as the code that it imports, so a namesake's name says nothing.
    const hasNamesake = mentions.paths.some(
      (path) => !looksLikeTests(path) && posix.basename(path) === posix.basename(file.path),
    );
    const near = others.filter(
      (path) => !hasNamesake || posix.dirname(path) === posix.dirname(file.path),
    );
    const pattern = hasNamesake
      ? new RegExp(`['"]\\./${posix.parse(file.path).name.replace(/\W/g, '.')}['".]`)
      : importOf(file.path, false);
    if (
      groups.size === 0 ||
      (await mentions.has(pattern, near, posix.dirname(file.path))) !== false
    )
      continue;
    apart.add(file.path);
    for (const group of groups)
      texts.set(group, sha256((texts.get(group) ?? '') + plan.parts.textOf(file)));
  }
  const code = candidate.with(
    plan.parts.without(plan.ofTests.filter(({ path }) => apart.has(path))),
  );
  const commands = suite.checks.map(({ command, folder }) => `${folder} ${command}`);
  return {
    code: [code.hash, candidate.with(plan.parts.only([])).hash, ...commands].join('\n'),
    ofGroup: (group) => `${group}\n${texts.get(group) ?? ''}`,
  };
}
