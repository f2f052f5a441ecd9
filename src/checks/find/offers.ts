import { posix } from 'node:path';
import { CheckKind } from '../check';
import { Definition } from '../definition';
import { MAKEFILES, parseMakefile } from '../makefile';
import { RUNNERS } from '../runners/all';
import type { Runner } from '../runners/runner';
import { BY_SETTINGS } from './by-settings';
import { type FoundCheck, isOnPath, needs, type ProjectFolder } from './folder';
import { isPlugAndPlay, lacksInstall, scriptOf } from './node';
import { activated, isInVenv } from './python';
import type { Ci } from './workflows';

export interface OfferedCheck extends FoundCheck {
  kind: CheckKind;
  /** A folder gets one check of a kind for each language in it. */
  language: string;
}

const BUILT_IN = /^(test|\[|cd|exit|eval|exec|command|source|\.|time|unset|wait|trap)$/;
const TARGETS: Record<CheckKind, string[]> = {
  tests: ['test', 'tests', 'check'],
  types: ['typecheck', 'type-check'],
  lint: ['lint'],
};
const ANY_LANGUAGE = '';

function languageOf({ inNode, inPython, name }: Runner): string {
  return inNode ? 'node' : inPython ? 'python' : name;
}

function problemWith(definition: Definition, folder: ProjectFolder): string | undefined {
  if (definition.runsNothing) return 'its script runs nothing';
  if (definition.leaves.some(({ step }) => /\s--(fix|write)(\s|$)/.test(step.text)))
    return 'it rewrites files';
  if (isPlugAndPlay(folder)) return undefined;
  const missing = [...definition.launchers, ...definition.programs].find(
    (program) =>
      /^[\w@.-]+$/.test(program) &&
      !BUILT_IN.test(program) &&
      !isOnPath(program) &&
      !folder.binWith(program) &&
      !isInVenv(program, folder),
  );
  return missing && needs(missing, false);
}

/** Finds the checks of one folder: its own scripts first, then what its CI runs, then the usual commands. */
export async function offersIn(
  folder: ProjectFolder,
  path: string,
  ci: Ci,
): Promise<OfferedCheck[]> {
  const offers: OfferedCheck[] = [];
  const covered = new Set<string>();
  const read = async (file: string): Promise<string | undefined> =>
    folder.text(posix.normalize(file));
  const define = (command: string): Promise<Definition> =>
    Definition.of({ command, folder: '' }, read);
  const lacks = (kind: CheckKind, language: string): boolean =>
    !covered.has(kind + language) && !covered.has(kind + ANY_LANGUAGE);
  const offer = async (
    kind: CheckKind,
    language: string,
    found: FoundCheck | false | undefined,
  ): Promise<void> => {
    if (!found || !lacks(kind, language)) return;
    const definition = await define(found.command);
    const isUninstalled = language === 'node' && lacksInstall(folder);
    const problem = isUninstalled
      ? 'its dependencies are not installed'
      : (found.problem ?? problemWith(definition, folder));
    // Where two ways lack the same thing, it is said once.
    if (!problem || !offers.some((other) => other.problem === problem))
      offers.push({ ...found, kind, language, problem });
    if (problem) return;
    // A test script that lints too needs no linter beside it.
    for (const own of [kind, ...[...definition.known].map((program) => program.kind)])
      covered.add(own + language);
  };
  const isWithout = (kind: CheckKind): boolean => ![...covered].some((key) => key.startsWith(kind));

  for (const kind of CheckKind.options) {
    await offer(kind, 'node', scriptOf(kind, folder));
    const inCi: (FoundCheck & { languages: string[] })[] = [];
    for (const check of ci.checks.filter((one) => one.folder === path && one.kind === kind)) {
      const definition = await define(check.command);
      const languages = [...definition.runners].map(languageOf);
      const isUsable = !definition.callsMissing && !problemWith(definition, folder);
      const command = languages.includes('node') ? check.command : activated(check.command, folder);
      if (isUsable) inCi.push({ command, languages });
    }
    for (const runner of kind === 'tests' ? RUNNERS : []) {
      const [language, usual] = [languageOf(runner), runner.find?.(folder)];
      const [only, another] = inCi.filter(({ languages }) => languages.includes(language));
      // Several commands are variants or parts of the suite, and the usual one covers more.
      await offer(
        kind,
        language,
        only && !another ? { ...usual, ...only, problem: undefined } : usual,
      );
    }
    for (const { language, word, find } of BY_SETTINGS.filter((tool) => tool.kind === kind)) {
      const [only, another] = inCi.filter(({ command }) => word && command.includes(word));
      const usual = (!word || ci.names(word)) && find(folder);
      await offer(kind, language, only && !another ? only : usual);
    }
    if (isWithout(kind)) await offer(kind, ANY_LANGUAGE, inCi[0]);
    if (isWithout(kind)) await offer(kind, ANY_LANGUAGE, targetOf(kind, folder));
  }
  return offers;
}

function targetOf(kind: CheckKind, folder: ProjectFolder): FoundCheck | undefined {
  const text = MAKEFILES.map((name) => folder.text(name)).find((found) => found !== undefined);
  const targets = parseMakefile(text ?? '').rules.flatMap((rule) => rule.targets);
  const name = TARGETS[kind].find((candidate) => targets.includes(candidate));
  return name
    ? { command: activated(`make ${name}`, folder), problem: needs('make'), coversInner: true }
    : undefined;
}
