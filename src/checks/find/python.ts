import { dirname, join } from 'node:path';
import { quote } from '../../exec/shell/quote';
import { parseToml, valueAt } from '../../text/toml';

import { findProgram } from '../../util/find-program';

import type { CheckKind } from '../check';
import { type FoundCheck, IS_WINDOWS, isOnPath, needs, type ProjectFolder } from './folder';

const TOOLS: [CheckKind, name: string, args: string, files: string[]][] = [
  ['tests', 'pytest', '', ['pytest.ini', '.pytest.ini', 'pytest.toml', 'conftest.py']],
  ['types', 'mypy', ' .', ['mypy.ini', '.mypy.ini']],
  ['types', 'pyright', '', ['pyrightconfig.json']],
  ['lint', 'ruff', ' check --no-fix .', ['ruff.toml', '.ruff.toml']],
  ['lint', 'flake8', '', ['.flake8']],
];

const BIN = IS_WINDOWS ? 'Scripts' : 'bin';

function hasTests(folder: ProjectFolder): boolean {
  const isTest = (name: string): boolean => /^(test_.*|.*_test|conftest)\.py$/.test(name);
  const places = ['tests', 'test'].flatMap((top) => [
    top,
    ...folder.names(top).map((name) => `${top}/${name}`),
  ]);
  return ['', ...places].some((path) => folder.names(path).some(isTest));
}

/**
 * Finds the virtual environment, whatever its name, and returns its path relative to the folder.
 */
function venvOf(folder: ProjectFolder): string | undefined {
  for (const [depth, above] of folder.upwards.entries()) {
    const names = ['.venv', 'venv', ...(depth === 0 ? above.names() : [])];
    const name = names.find((candidate) => above.has(`${candidate}/pyvenv.cfg`));
    if (name) return '../'.repeat(depth) + name;
  }
  return undefined;
}

/** PowerShell runs a quoted name only after `&`. */
function asCommand(path: string): string {
  const word = quote(path);
  return IS_WINDOWS && word !== path ? `& ${word}` : word;
}

/**
 * Runs the tool as a module where that works, since pytest then finds the code in the folder it
 * starts in.
 */
function launcherOf(tool: string, folder: ProjectFolder): Pick<FoundCheck, 'command' | 'problem'> {
  const venv = venvOf(folder);
  if (!venv) {
    const [program, python] = [findProgram(tool), findProgram('python3')];
    const isOfThatPython =
      tool === 'pytest' && program && python && dirname(program) === dirname(python);
    return { command: isOfThatPython ? `python3 -m ${tool}` : tool, problem: needs(tool) };
  }
  const libraries = ['Lib', ...folder.names(`${venv}/lib`).map((name) => `lib/${name}`)];
  const seesSystem = /system-site-packages *= *true/.test(folder.text(`${venv}/pyvenv.cfg`) ?? '');
  const isModule = folder.has(...libraries.map((lib) => `${venv}/${lib}/site-packages/${tool}`));
  if (!isModule && isOnPath(tool, join(folder.dir, venv, BIN))) {
    return { command: asCommand(`${venv}/${BIN}/${tool}`) };
  }
  const isInstalled = isModule || (seesSystem && isOnPath(tool));
  return {
    command: `${asCommand(`${venv}/${BIN}/python`)} -m ${tool}`,
    problem: isInstalled ? undefined : `${tool} is not installed in ${venv}`,
  };
}

export function findInPython(folder: ProjectFolder): FoundCheck[] {
  const project = parseToml(folder.text('pyproject.toml') ?? '');
  const shared = ['setup.cfg', 'tox.ini'].map((name) => folder.text(name) ?? '');
  return TOOLS.flatMap(([kind, tool, args, files]) => {
    const heading = new RegExp(`^\\[(tool[.:])?${tool}\\b`, 'm');
    const isSetUp =
      folder.has(...files) ||
      valueAt(project, `tool.${tool}`) ||
      shared.some((text) => heading.test(text));
    if (!isSetUp && !(kind === 'tests' && hasTests(folder))) return [];
    const settings = [...shared, ...files.map((name) => folder.text(name))].join('\n');
    const namesItsFiles =
      tool === 'mypy' && (valueAt(project, 'tool.mypy.files') || /^files *=/m.test(settings));
    const { command, problem } = launcherOf(tool, folder);
    return { kind, command: command + (namesItsFiles ? '' : args), problem };
  });
}
