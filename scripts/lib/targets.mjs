import { existsSync } from 'node:fs';
import { chmod, cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cache, repository, run, which } from './system.mjs';

/** VS Code's targets, each with what Node calls that system. */
export const TARGETS = {
  'win32-x64': 'win32-x64',
  'win32-arm64': 'win32-arm64',
  'darwin-x64': 'darwin-x64',
  'darwin-arm64': 'darwin-arm64',
  'linux-x64': 'linux-x64',
  'linux-arm64': 'linux-arm64',
  'linux-armhf': 'linux-arm',
  'alpine-x64': 'linux-x64',
  'alpine-arm64': 'linux-arm64',
};

export function thisTarget() {
  const system = existsSync('/etc/alpine-release') ? 'alpine' : process.platform;
  return `${system}-${process.arch === 'arm' ? 'armhf' : process.arch}`;
}

const COMMON = [
  'package.json',
  'LICENSE',
  'media',
  ...'extension.cjs editor.cjs redline.cjs cli.cjs NOTICES.md lazy wasm webview'
    .split(' ')
    .map((name) => `dist/${name}`),
];

/** npm installs only this machine's ripgrep. Another is fetched, and checked against the lock file. */
async function ripgrepFolder(system) {
  const name = `@vscode/ripgrep-${system}`;
  const path = `node_modules/${name}`;
  if (existsSync(join(repository, path))) return join(repository, path, 'bin');
  const { packages } = JSON.parse(await readFile(join(repository, 'package-lock.json')));
  const { version, integrity } = packages[path];
  const cwd = join(cache, 'ripgrep', `${system}-${version}`);
  const dependencies = { [name]: version };
  const lock = {
    lockfileVersion: 3,
    packages: { '': { dependencies }, [path]: { version, integrity } },
  };
  await mkdir(cwd, { recursive: true });
  await writeFile(join(cwd, 'package.json'), JSON.stringify({ dependencies }));
  await writeFile(join(cwd, 'package-lock.json'), JSON.stringify(lock));
  await run(
    which('npm'),
    ['ci', '--prefix', cwd, '--force', '--ignore-scripts', '--no-audit', '--loglevel=error'],
    { cwd },
  );
  return join(cwd, path, 'bin');
}

/** Fills a folder with the build as one target gets it. */
export async function layOut(target, folder) {
  const system = TARGETS[target];
  await rm(folder, { recursive: true, force: true });
  // The lock library's Linux builds need glibc, and it has none for 32-bit Arm.
  const locks = /^alpine|armhf$/.test(target) ? [] : [`dist/native/${system}.node`];
  for (const path of [...COMMON, ...locks])
    await cp(join(repository, path), join(folder, path), {
      recursive: true,
      filter: (file) => !file.endsWith('.map'),
    });
  const name = system.startsWith('win32') ? 'rg.exe' : 'rg';
  const ripgrep = join(folder, 'dist', 'bin', system, name);
  await cp(join(await ripgrepFolder(system), name), ripgrep);
  await chmod(ripgrep, 0o755);
}
