import { parseToml, valueAt } from '../../text/toml';
import type { CheckKind } from '../check';
import { scriptsIn } from '../definition';
import { allCrates } from '../runners/cargo';
import { type FoundCheck, needs, type ProjectFolder } from './folder';
import { listsPackages } from './node';
import { inPythonProject, isSetUp } from './python';

/** A type check or a linter, for a project that has its settings but no script for it. */
interface BySettings {
  language: string;
  kind: CheckKind;
  /** Where a project has CI, the tool is offered only if this word is named there. */
  word?: string;
  find(folder: ProjectFolder): FoundCheck | false;
}

function typeScript(folder: ProjectFolder): FoundCheck | false {
  const settings = folder.has('package.json') && folder.text('tsconfig.json');
  if (typeof settings !== 'string') return false;
  const { build = '' } = scriptsIn(folder.text('package.json'));
  const tsc = build.includes('vue-tsc') ? 'vue-tsc' : 'tsc';
  // With references, only a build checks anything. At a monorepo's top, the settings may be a mere base.
  if (settings.includes('"references"'))
    return { ...folder.inPackage(`${tsc} -b`), coversInner: listsPackages(folder) };
  return !listsPackages(folder) && folder.inPackage(`${tsc} --noEmit`);
}

function inNode(line: string, settings: RegExp): BySettings {
  const find: BySettings['find'] = (folder) =>
    folder.has('package.json') &&
    folder.matches(settings) && { ...folder.inPackage(line), coversInner: true };
  return { language: 'node', kind: 'lint', word: line.split(' ')[0], find };
}

function inPython(kind: CheckKind, word: string, args: string, files: string[]): BySettings {
  const find: BySettings['find'] = (folder) => {
    if (!isSetUp(word, files, folder)) return false;
    const texts = ['pyproject.toml', 'setup.cfg', ...files].map((name) => folder.text(name));
    const namesItsFiles = word === 'mypy' && /^files *=/m.test(texts.join('\n'));
    const { command, problem } = inPythonProject(word, folder);
    return { command: command + (namesItsFiles ? '' : args), problem };
  };
  return { language: 'python', kind, word, find };
}

function clippy(folder: ProjectFolder): FoundCheck | false {
  const table = parseToml(folder.text('Cargo.toml') ?? '');
  const isWanted =
    folder.has('clippy.toml', '.clippy.toml') ||
    ['lints.clippy', 'workspace.lints.clippy'].some((key) => valueAt(table, key));
  const all = allCrates(folder);
  const check = { command: `cargo clippy${all}`, coversInner: all !== '' };
  return folder.has('Cargo.toml') && isWanted && { ...check, problem: needs('cargo-clippy') };
}

export const BY_SETTINGS: BySettings[] = [
  { language: 'node', kind: 'types', find: typeScript },
  inNode('eslint .', /^(eslint\.config\.|\.eslintrc)/),
  inNode('biome lint .', /^biome\.jsonc?$/),
  inPython('types', 'mypy', ' .', ['mypy.ini', '.mypy.ini']),
  inPython('types', 'pyright', '', ['pyrightconfig.json']),
  inPython('lint', 'ruff', ' check --no-fix .', ['ruff.toml', '.ruff.toml']),
  inPython('lint', 'flake8', '', ['.flake8']),
  { language: 'Cargo', kind: 'lint', word: 'clippy', find: clippy },
  {
    language: 'Go',
    kind: 'lint',
    word: 'golangci',
    find: (folder) =>
      folder.has('go.mod') &&
      folder.matches(/^\.golangci\./) && {
        command: 'golangci-lint run',
        problem: needs('golangci-lint'),
      },
  },
  {
    language: 'Go',
    kind: 'lint',
    word: 'vet',
    find: (folder) => folder.has('go.mod') && { command: 'go vet ./...', problem: needs('go') },
  },
];
