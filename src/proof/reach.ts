import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FileReview } from '../changes/file-review';
import { hasFailed } from '../checks/failures';
import type { Content } from '../exec/place';
import { newId } from '../util/hash';
import { addTo } from '../util/lists';
import { statAt } from '../workspace/list-tree';
import { type TrialJudge, titleOfTest } from './judge';
import type { CodeEdit } from './languages/language';
import { stateWith } from './parts';
import { ProofPlan } from './plan';
import { type ChangedCode, markedText, type Statement } from './statements/changed-code';
import type { Choice, Suite } from './suite';
import { ROOT, type Trial } from './trial';

const MAX_LOG_BYTES = 256 * 1024 * 1024;
/** A statement that runs outside any test, as it does at load, belongs to every test. */
const ANY = '';

/** A run in which each changed statement records the tests that reach it. */
export interface MarkedRun {
  files: FileReview[];
  trial(): Trial;
  /** Each line has a statement's id, and then whatever may name the running test's group. */
  lines: string[][];
}

/** With a mutant, only the statement that has it is marked. */
export async function runMarked(
  suite: Suite,
  code: Map<FileReview, ChangedCode>,
  choice: Choice,
  mutated?: { statement: Statement; mutant: CodeEdit },
): Promise<MarkedRun> {
  const { folder, candidate } = suite.trials.conditions;
  const log = join(folder, `${newId()}.log`);
  const content: Content = new Map(candidate.content);
  for (const [file, own] of code) {
    const statements = mutated ? [mutated.statement] : ProofPlan.statementsIn(own);
    if (statements.some(({ marker }) => marker))
      content.set(
        file.path,
        stateWith(file, markedText(own, statements, log, mutated && [mutated.mutant])),
      );
  }
  const trial = await suite.start(content, { ...choice, isPatient: !mutated });
  // The tests could have put a link or a pipe here, and only a plain file is read.
  const stats = statAt(log);
  const isSound = !stats || (stats.isFile() && stats.size <= MAX_LOG_BYTES);
  const lines =
    stats && isSound ? [...new Set((await readFile(log, 'utf8')).split('\n'))].filter(Boolean) : [];
  return {
    files: [...code.keys()],
    trial: () =>
      isSound ? trial() : { ...trial(), doubt: 'The record of what ran could not be read.' },
    lines: lines.map((line) => line.split('\t')),
  };
}

/** Returns what finds the groups that a marker means. A marker may name a file by more or less of its path. */
function groupFinder(groups: string[]): (name: string) => string[] {
  const plain = (name: string): string => name.replaceAll('\\', '/').replace(/\$.*/, '');
  const known = groups.map((group) => ({ group, end: plain(group.replace(ROOT, '')) }));
  const found = new Map<string, string[]>();
  const find = (name: string): string[] => {
    const alike = known.filter(({ group, end }) =>
      group.startsWith(ROOT)
        ? end && (name.endsWith(end) || end.endsWith(`/${name}`))
        : end === name,
    );
    // What is left of the project's own folder is empty, and so ends any path.
    const isRoot = alike.length === 0 && /^(\w:)?\//.test(name) && groups.includes(ROOT);
    return isRoot ? [ROOT] : alike.map(({ group }) => group);
  };
  return (name) => {
    if (!found.has(name)) found.set(name, name ? find(plain(name)) : []);
    return found.get(name) ?? [];
  };
}

/** Knows which groups of tests reach each statement. */
export class Reach {
  private readonly groups = new Map<string, string[]>();
  private readonly ofAll = new Set<string>();
  /** These groups ended otherwise with the markers, so what they reach is not known. */
  private readonly differing = new Set<string>();
  private doubt: string | undefined;
  /** Whether a marked run was needed. */
  hasRun = false;

  private constructor(private readonly judge: TrialJudge) {}

  /** An `early` run began before the plan was known, and serves if it marked the same files. */
  static async of(
    plan: ProofPlan,
    judge: TrialJudge,
    early: Promise<MarkedRun> | undefined,
  ): Promise<Reach> {
    const reach = new Reach(judge);
    const { suite, learnt, allGroups, versionOf } = judge;
    const marked = [...plan.code].filter(([, code]) =>
      ProofPlan.statementsIn(code).some(({ marker }) => marker),
    );
    const wanted =
      marked.length > 0 ? allGroups.filter((group) => !learnt.hits.has(versionOf(group))) : [];
    if (wanted.length > 0) {
      const first = await early;
      const serves = first && marked.every(([file]) => first.files.includes(file));
      let run = serves ? first : await runMarked(suite, plan.code, { only: wanted });
      // A test may have failed by chance, for want of the others, or in the check's short form.
      if (!run.trial().doubt && judge.passedIn(run.trial(), wanted).length < wanted.length) {
        const { isShortened } = suite;
        await judge.tryShortForm(allGroups);
        if (wanted.length === allGroups.length && isShortened === suite.isShortened)
          judge.distrust(run.trial().tests.filter(hasFailed));
        run = await runMarked(suite, plan.code, {});
      }
      reach.takeIn(run, wanted);
      reach.hasRun = true;
    }
    for (const id of learnt.hits.get(ANY) ?? []) reach.ofAll.add(id);
    for (const group of allGroups)
      for (const id of learnt.hits.get(versionOf(group)) ?? []) addTo(reach.groups, id, group);
    return reach;
  }

  /** Returns the groups that reach the statement, or the reason that they are not known. */
  of({ id, marker }: Statement): { groups: string[]; likely: string[] } | string {
    const likely = this.groups.get(id) ?? [];
    const groups = !marker || this.ofAll.has(id) ? this.judge.allGroups : likely;
    const isInDoubt = groups.length === 0 || groups.some((group) => this.differing.has(group));
    return this.doubt && isInDoubt ? this.doubt : { groups, likely };
  }

  private takeIn({ trial: trialNow, lines }: MarkedRun, wanted: string[]): void {
    const { judge } = this;
    const { hits } = judge.learnt;
    const trial = trialNow();
    const agreeing = new Set(judge.passedIn(trial, wanted));
    const failing = trial.tests.filter(hasFailed);
    judge.distrust(failing);
    for (const group of wanted) {
      if (agreeing.has(group)) hits.set(judge.versionOf(group), new Set());
      else this.differing.add(group);
    }
    if (this.differing.size > 0) {
      const [test] = failing;
      const what = test
        ? `${titleOfTest(test) ?? test.name} fails`
        : trial.tests.length > 0
          ? 'some tests do not run'
          : 'the code does not build or load';
      this.doubt = trial.doubt ?? `With markers in the code, ${what}.`;
    }
    if (trial.doubt) return;
    const find = groupFinder(judge.allGroups);
    hits.set(ANY, hits.get(ANY) ?? new Set());
    for (const [id = '', ...names] of lines) {
      const groups = names.flatMap(find);
      if (groups.length === 0) hits.get(ANY)?.add(id);
      for (const group of groups) {
        if (!this.differing.has(group)) hits.get(judge.versionOf(group))?.add(id);
        else addTo(this.groups, id, group);
      }
    }
  }
}
