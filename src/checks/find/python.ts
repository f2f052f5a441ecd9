import { dirname, join } from 'node:path';
import { quote } from '../../exec/shell/quote';
import { parseToml, valueAt } from '../../text/toml';
import { findProgram } from '../../util/find-program';
import { type FoundCheck, IS_WINDOWS, isOnPath, needs, type ProjectFolder } from './folder';

const BIN = IS_WINDOWS ? 'Scripts' : 'bin';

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
export function inPythonProject(tool: string, folder: ProjectFolder): FoundCheck {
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

export function pythonOf(folder: ProjectFolder, args: string): FoundCheck {
  const venv = venvOf(folder);
  if (venv) return { command: `${asCommand(`${venv}/${BIN}/python`)} ${args}` };
  const python = IS_WINDOWS ? 'python' : 'python3';
  return { command: `${python} ${args}`, problem: needs(python) };
}

export function isInVenv(program: string, folder: ProjectFolder): boolean {
  const venv = venvOf(folder);
  return venv !== undefined && isOnPath(program, join(folder.dir, venv, BIN));
}

/** A Makefile or a workflow takes for granted that the project's environment is active. */
export function activated(command: string, folder: ProjectFolder): string {
  const venv = venvOf(folder);
  const isNeeded = venv && !IS_WINDOWS && !/^(uv|poetry|pdm|hatch|pipenv) /.test(command);
  return isNeeded ? `. ${quote(`${venv}/bin/activate`)} && ${command}` : command;
}

/** Whether a Python tool has settings here, in one of its own `files` or in a shared one. */
export function isSetUp(tool: string, files: string[], folder: ProjectFolder): boolean {
  const heading = new RegExp(`^\\[(tool[.:])?${tool}\\b`, 'm');
  return (
    folder.has(...files) ||
    valueAt(parseToml(folder.text('pyproject.toml') ?? ''), `tool.${tool}`) !== undefined ||
    ['setup.cfg', 'tox.ini'].some((name) => heading.test(folder.text(name) ?? ''))
  );
}
