import { existsSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { conclude, runMocha } from './lib/mocha.mjs';
import { program } from './lib/programs.mjs';
import { cache, main, run, runNode, step, which } from './lib/system.mjs';
import { layOut } from './lib/targets.mjs';

const folder = join(cache, 'windows');
const [programs, prefix] = [join(folder, 'programs'), join(folder, 'wine')];
const drive = join(prefix, 'drive_c');

async function installPrograms() {
  if (existsSync(join(programs, 'node.exe'))) return;
  step("Getting Windows' Node and PowerShell");
  const manager = ['micromamba', 'mamba'].map(which).find(Boolean);
  if (!manager) throw new Error('This needs micromamba, to get programs from conda-forge.');
  const from = ['--platform', 'win-64', '--override-channels', '-c', 'conda-forge'];
  await run(manager, ['create', '-y', '-q', '-p', programs, ...from, 'nodejs=22', 'powershell']);
}

async function makePrefix(wine) {
  if (existsSync(join(drive, 'programs'))) return;
  step('Setting up Wine');
  // Otherwise it offers to download its own .NET, which PowerShell 7 does not need.
  const env = { ...process.env, WINEDLLOVERRIDES: 'mscoree,mshtml=' };
  await run(wine, ['wineboot', '-i'], { env });
  await run(wine, ['winecfg', '-v', 'win10'], { env });
  // Wine 8 lacks this library, which ripgrep imports one function from.
  const library = join(drive, 'windows', 'system32', 'bcryptprimitives.dll');
  if (!existsSync(library)) {
    const [linker, cwd] = [await program('x86_64-w64-mingw32-ld'), folder];
    const exported =
      'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n';
    await writeFile(join(cwd, 'random.def'), exported);
    await run(linker.replace(/ld$/, 'as'), ['-o', 'empty.o', '/dev/null'], { cwd });
    await run(linker, ['--shared', '-e', '0', '-o', library, 'empty.o', 'random.def'], { cwd });
  }
  await symlink(programs, join(drive, 'programs'));
}

await main(async () => {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new Error(
      'This runs Windows programs under Wine, on x64 Linux. On Windows, run npm test.',
    );
  }
  const wine = await program('wine');
  Object.assign(process.env, {
    WINEPREFIX: prefix,
    WINEARCH: 'win64',
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mshtml=',
    LANG: 'C.UTF-8',
    POWERSHELL_TELEMETRY_OPTOUT: '1',
    POWERSHELL_UPDATECHECK: 'Off',
  });
  await mkdir(folder, { recursive: true });
  await installPrograms();
  await makePrefix(wine);
  await runNode(['esbuild.mjs']);
  await layOut('win32-x64', join(drive, 'redline'));
  step('Running the Windows tests');
  conclude([await runMocha('windows', ['--timeout', '300000', ...process.argv.slice(2)])]);
});
