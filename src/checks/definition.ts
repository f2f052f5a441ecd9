import { isAbsolute, join, posix } from 'node:path';
import * as z from 'zod';
import { type Step, stepsOf } from '../exec/shell/steps';
import { addTo } from '../util/lists';
import { parseJson } from '../util/text';
import { isTestFile } from '../workspace/file-kinds';
import { namesIn } from '../workspace/list-tree';
import { ancestorsOf, below, relativeInside } from '../workspace/paths';
import { callOf, type Recipe, recipeOf } from './call';
import type { Check, CheckKind } from './check';
import { MAKEFILES, parseMakefile, readMakefiles, recipesFor } from './makefile';
import { PROGRAMS, type Program, programOf } from './programs';
import { SETTINGS_NAME } from './project-settings';
import { isCheck, roleOf } from './roles';
import type { ReadText, Runner } from './runners/runner';
import { bearsOn, importedBy, partsOf } from './settings';

/** `dir` is the first root, which the command may spell out. */
export type Defined = Pick<Check, 'command' | 'folder'> & { dir?: string };

const SHELL_SCRIPT = /\.(ba)?sh$|(^|\/)[^./]+$/;
const RUNS_TESTS =
  /(^|\/)(scripts?|tools|\.?ci)\/|(^|\/)(run|check|verify|validate|lint|ci|tests?[_-]?runner)([._-][^/]*|tests?\.\w+)?$/i;
const INTERPRETER = /^(node|tsx|python[\d.]*|ruby|(ba|z|da)?sh|source|\.)$/;
const NAMES_SETTINGS = /^(-c|-p|--(config|config-file|project|rcfile|settings))$/;
const RUNS_SCRIPTS = /^(npm-run-all2?|run-[sp]|concurrently|turbo|nx|lerna)$/;
const MAX_SCRIPTS = 200;

const Scripts = z.object({ scripts: z.record(z.string(), z.string()) });

export function scriptsIn(packageJson: string | undefined): Record<string, string> {
  return Scripts.safeParse(parseJson(packageJson ?? '')).data?.scripts ?? {};
}

/** A step that a check leads to, and that calls no script or recipe of the project's. */
export interface Leaf {
  step: Step;
  folder: string;
  /** Whether the step is in a package.json script, and so finds the package's programs by name. */
  isInPackage: boolean;
}

/** What a check's command stands for: the scripts, recipes and settings that it leads to. */
export class Definition {
  /** Holds the parts of each file that define the check. */
  private readonly parts = new Map<string, string[]>();
  /** The command starts these programs. */
  readonly known = new Set<Program>();
  /** These programs do the work, and are named as they were written. */
  readonly programs: string[] = [];
  /** These package managers and make lead to the programs. */
  readonly launchers = new Set<string>();
  /** The leaves are in the order that they run. */
  readonly leaves: Leaf[] = [];
  /** These steps are written in the command itself. */
  readonly ownSteps: Pick<Leaf, 'step' | 'folder'>[] = [];
  /** Whether the command itself calls a script or a target that the project does not have. */
  callsMissing = false;
  /** Whether the command goes on to the scripts of other packages, which may start any program. */
  fansOut = false;
  private readonly kinds = new Set<CheckKind>();
  /** Whether every script that the command calls was found. */
  private isKnown = true;
  private hasUnnamedStep = false;
  private packageDepth = 0;
  private readonly followed = new Set<string>();
  private readonly folders = new Set<string>();

  private constructor(
    private readonly read: ReadText,
    private readonly changed: string[],
    private readonly dir: string | undefined,
  ) {}

  /** Of the runners' settings, only those among the `changed` paths are read. */
  static async of(
    { command, folder, dir }: Defined,
    read: ReadText,
    changed: string[] = [],
  ): Promise<Definition> {
    const definition = new Definition(read, changed, dir);
    await definition.followLine(command, folder, false);
    await definition.addSettings();
    return definition;
  }

  /** Whether the command calls a script that only prints. */
  get runsNothing(): boolean {
    return this.followed.size > 0 && this.isKnown && this.programs.length === 0;
  }

  /** The command is known to start these runners. It may start others, through a program of its own. */
  get runners(): Set<Runner> {
    return new Set([...this.known].flatMap(({ runner }) => runner ?? []));
  }

  get hasUnread(): boolean {
    return [...this.known].some(({ isUnread }) => isUnread);
  }

  /** A command that checks in several ways counts by the most telling. One that may run tests is of no kind. */
  get kind(): CheckKind | undefined {
    if (this.kinds.has('tests')) return 'tests';
    if (this.hasUnnamedStep) return undefined;
    return (['types', 'lint'] as const).find((kind) => this.kinds.has(kind));
  }

  partOf(path: string): string {
    return this.parts.get(path)?.join('\n') ?? '';
  }

  private add(path: string, part: string | undefined): void {
    if (part) addTo(this.parts, path, part.replaceAll('\r', ''));
  }

  private pathFrom(folder: string, path: string): string {
    if (this.dir === undefined || !isAbsolute(path)) return joined(folder, path);
    return relativeInside(this.dir, path) ?? joined(folder, path);
  }

  private isNew(...key: string[]): boolean {
    const isNew = !this.followed.has(key.join('\n')) && this.followed.size < MAX_SCRIPTS;
    this.followed.add(key.join('\n'));
    return isNew;
  }

  private async followLine(line: string, start: string, isScript: boolean): Promise<void> {
    const steps = stepsOf(line);
    // A subshell's move to another folder ends with it.
    const moves = [{ folder: start, until: line.length }];
    this.isKnown &&= steps !== undefined;
    for (const step of steps ?? []) {
      const [name, target] = step.words;
      const folder = moves.findLast(({ until }) => step.start < until)?.folder ?? start;
      if (name?.text === 'cd' && target && !target.computed)
        moves.push({ folder: this.pathFrom(folder, target.text), until: step.scopeEnd });
      const role = roleOf(step);
      if (role === 'looks' && name?.text !== 'test' && name?.text !== 'diff') {
        if (!/^(echo|printf|true|:|exit)$/.test(name?.text ?? '')) this.isKnown = false;
        continue;
      }
      if (role === 'setup') {
        if (name?.text !== 'cd') this.addLeaf(step, folder);
        continue;
      }
      if (isCheck(role)) this.kinds.add(role);
      else this.hasUnnamedStep ||= !isScript;
      await this.followStep(step, folder, isScript);
    }
  }

  private addLeaf(step: Step, folder: string): void {
    this.leaves.push({ step, folder, isInPackage: this.packageDepth > 0 });
  }

  private async followStep(step: Step, folder: string, isScript: boolean): Promise<void> {
    const { words } = step;
    const call = callOf(words);
    const [program = '', ...args] = call;
    const recipe = recipeOf(call);
    this.folders.add(folder);
    if (!isScript) this.ownSteps.push({ step, folder });
    if (recipe) this.launchers.add(words[0]?.text ?? '');
    if (recipe?.file === 'Makefile') {
      const isFound = await this.followTargets(recipe, folder, args);
      this.callsMissing ||= !isFound && !isScript;
      return;
    }
    if (recipe && (await this.followScript(recipe, folder))) return;

    const found = programOf(recipe ? args : call);
    if (found) this.known.add(found);
    this.callsMissing ||= Boolean(recipe && !recipe.fansOut && !found && !isScript);
    this.programs.push(words[0]?.text ?? '');
    const known = this.leaves.length;
    if (RUNS_SCRIPTS.test(program)) await this.followNamedScripts(program, args, folder);
    for (const [index, arg] of args.entries()) {
      const [flag = '', inline] = arg.split('=');
      const file = NAMES_SETTINGS.test(flag) && (inline ?? args[index + 1]);
      if (file && found) this.add(joined(folder, file), await this.read(joined(folder, file)));
    }
    const script = INTERPRETER.test(program)
      ? args.find((arg) => !arg.startsWith('-'))
      : words.find(({ text }) => text.includes('/') && posix.basename(text) === program)?.text;
    if (/^(ba)?sh$/.test(program) && /^-\w*c/.test(args[0] ?? '') && script) {
      if (this.isNew(script)) await this.followLine(script, folder, true);
    } else if (script && !found) {
      await this.followFile(this.pathFrom(folder, script), folder);
    }
    if (this.leaves.length === known) this.addLeaf(step, folder);
  }

  /** A file that runs the tests is part of the check. A test, or the program itself, is not. */
  private async followFile(path: string, folder: string): Promise<void> {
    const isShell = SHELL_SCRIPT.test(path);
    const isTest = isTestFile(path) && !(isShell && /^tests?(\.\w+)?$/.test(posix.basename(path)));
    const isRunner = RUNS_TESTS.test(isTest ? posix.basename(path) : path) || (isShell && !isTest);
    const text = isRunner && this.isNew(path) ? await this.read(path) : undefined;
    this.add(path, text);
    if (text && isShell) await this.followLine(text, folder, true);
  }

  /** Returns false if the package has no such script. */
  private async followScript(
    { names: [name = ''], ...recipe }: Recipe,
    from: string,
  ): Promise<boolean> {
    const folder = await this.packageAround(this.pathFrom(from, recipe.folder));
    const others = recipe.fansOut ? await this.reachAllPackages(folder) : [];
    let isFound = false;
    for (const dir of new Set([folder, ...others])) {
      const path = joined(dir, 'package.json');
      const scripts = scriptsIn(await this.read(path));
      isFound ||= Object.hasOwn(scripts, name);
      if (!this.isNew(path, name)) continue;
      const settings = (await this.read(joined(dir, '.npmrc'))) ?? '';
      this.add(
        joined(dir, '.npmrc'),
        settings.match(/^(script-shell|ignore-scripts|node-options).*/gm)?.join(),
      );
      for (const key of [`pre${name}`, name, `post${name}`].filter((key) =>
        Object.hasOwn(scripts, key),
      )) {
        this.add(path, `${key}: ${scripts[key]}`);
        this.packageDepth++;
        await this.followLine(scripts[key] ?? '', dir, true);
        this.packageDepth--;
      }
    }
    return isFound;
  }

  /**
   * The packages that a call reaches are not worked out, so every changed package counts, with any
   * runner.
   */
  private async reachAllPackages(folder: string): Promise<string[]> {
    this.isKnown = false;
    this.fansOut = true;
    const [manifest, list] = [
      joined(folder, 'package.json'),
      joined(folder, 'pnpm-workspace.yaml'),
    ];
    const { workspaces } = (parseJson((await this.read(manifest)) ?? '') ?? {}) as {
      workspaces?: unknown;
    };
    this.add(manifest, JSON.stringify(workspaces));
    this.add(
      list,
      /^packages:[\s\S]*?(?=^\w|$(?![\s\S]))/m.exec((await this.read(list)) ?? '')?.[0],
    );
    const inside = this.changed.filter((path) => below(folder, path));
    return Promise.all(inside.map((path) => this.packageAround(joined(path, '..'))));
  }

  /** A package manager looks upwards for package.json. */
  private async packageAround(folder: string): Promise<string> {
    for (const dir of [folder, ...ancestorsOf(folder).reverse()]) {
      if ((await this.read(joined(dir, 'package.json'))) !== undefined) return dir;
    }
    return '';
  }

  private async followNamedScripts(program: string, args: string[], folder: string): Promise<void> {
    const fansOut = /^(turbo|nx|lerna)$/.test(program);
    const known = Object.keys(scriptsIn(await this.read(joined(folder, 'package.json'))));
    for (const arg of args.map((text) => text.replace(/^npm(:| run )/, ''))) {
      const [prefix = ''] = arg.split('*');
      const names = arg.includes('*') ? known.filter((name) => name.startsWith(prefix)) : [arg];
      for (const name of names) {
        await this.followScript(
          { file: 'package.json', names: [name], folder: '', fansOut },
          folder,
        );
      }
    }
  }

  /** Returns false if the Makefile plainly has no such target. */
  private async followTargets(recipe: Recipe, from: string, args: string[]): Promise<boolean> {
    const folder = this.pathFrom(from, recipe.folder);
    if (!this.isNew(folder, 'make', ...recipe.names)) return true;
    const chosen = args.includes('-f') ? [args[args.indexOf('-f') + 1] ?? ''] : MAKEFILES;
    const texts = await readMakefiles(chosen, (name) => joined(folder, name), this.read);
    const makefile = parseMakefile([...texts.values()].join('\n'));
    const { names, lines } = recipesFor(makefile, recipe.names);
    for (const path of texts.keys())
      this.add(path, [...names, ...lines, ...makefile.directives].join('\n'));
    // A rule with no recipe of its own may do all of its work in what it needs.
    this.isKnown &&=
      lines.length > 0 &&
      makefile.rules.every(
        ({ targets, needs }) => needs.length === 0 || !names.includes(targets[0] ?? ''),
      );
    for (const line of lines) {
      const command = line.replace(/^[@+-]+/, '').replace(/\$\(([\w.-]+)\)/g, '$$$1');
      await this.followLine(command, folder, true);
    }
    return makefile.rules.some(({ targets }) =>
      targets.some((target) => names.includes(target) || /[%$]/.test(target)),
    );
  }

  private async addSettings(): Promise<void> {
    if (this.changed.includes(SETTINGS_NAME))
      this.add(SETTINGS_NAME, await this.read(SETTINGS_NAME));
    // A program that we do not know may start any runner.
    const isOpaque = this.fansOut || (this.known.size === 0 && this.programs.length > 0);
    const possible = PROGRAMS.filter(({ kind }) => this.fansOut || kind === 'tests');
    const settings = new Set(
      (isOpaque ? possible : [...this.known]).flatMap((one) => one.settings),
    );
    for (const path of this.changed.filter((one) => bearsOn(one, this.folders)))
      for (const part of await partsOf(path, settings, this.read)) this.add(path, part);
    if (this.changed.length === 0 || this.dir === undefined) return;
    const wholeFiles = [...settings].flatMap(([name, part]) => (part ? [] : name));
    const files = [...this.folders].flatMap((folder) =>
      namesIn(join(this.dir ?? '', folder))
        .filter((name) => wholeFiles.some((pattern) => pattern.test(name)))
        .map((name) => joined(folder, name)),
    );
    for (const [path, text] of await importedBy(files, this.read)) this.add(path, `=${text}`);
  }
}

function joined(folder: string, path: string): string {
  return posix.join(folder, path).replace(/^\.\/?$|\/$/, '');
}
