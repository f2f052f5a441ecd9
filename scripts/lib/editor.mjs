import { existsSync, realpathSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { program } from './programs.mjs';
import { answers, freePort, repository, run, serve, which } from './system.mjs';

export const vsix = join(repository, 'redline.vsix');

const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.ignoreRecommendations': true,
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'update.mode': 'none',
};

function hasDisplay() {
  return (
    process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)
  );
}

export function desktopCode() {
  const macApp = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';
  return hasDisplay() ? (which('code') ?? [macApp].find(existsSync)) : undefined;
}

/** Flags for a profile of its own, which leaves the user's settings and extensions alone. */
export function profileFlags(profile) {
  return [
    '--user-data-dir',
    join(profile, 'data'),
    '--extensions-dir',
    join(profile, 'extensions'),
  ];
}

export async function writeSettings(profile, settings) {
  const folder = join(profile, 'data', 'User');
  await mkdir(folder, { recursive: true });
  await writeFile(
    join(folder, 'settings.json'),
    JSON.stringify({ ...QUIET, ...settings }, null, 2),
  );
}

/** Returns the folder of code-server's own extensions, in either of the layouts that it is installed in. */
export async function builtInExtensions() {
  const top = join(realpathSync(await program('code-server')), '..', '..');
  const folders = ['', 'share/code-server', '..'].map((dir) =>
    join(top, dir, 'lib/vscode/extensions'),
  );
  return folders.find(existsSync);
}

/** Starts code-server on loopback. Without a password it is open, which only tests should ask for. */
export async function startCodeServer({
  profile,
  password,
  install = true,
  askTrust = false,
  builtIns,
  env: extraEnv,
}) {
  const binary = await program('code-server');
  const env = {
    // Extensions get this environment, and not that of a fresh login shell.
    VSCODE_CLI: '1',
    EXTENSIONS_GALLERY: '{}',
    XDG_DATA_HOME: profile,
    PASSWORD: password,
    ...extraEnv,
    // It needs the Node that it came with.
    PATH: `${dirname(binary)}${delimiter}${extraEnv?.PATH ?? process.env.PATH}`,
  };
  const flags = [...profileFlags(profile), '--config', join(profile, 'config.yaml')];
  if (install) {
    await run(binary, [...flags, '--install-extension', vsix], {
      env: { ...process.env, ...env },
      stdio: 'ignore',
    });
  }

  const address = `127.0.0.1:${await freePort()}`;
  flags.push('--bind-addr', address, '--auth', password ? 'password' : 'none');
  flags.push('--disable-telemetry', '--disable-update-check');
  if (!askTrust) flags.push('--disable-workspace-trust');
  if (builtIns) flags.push('--builtin-extensions-dir', builtIns);
  const server = await serve(binary, flags, { env, isReady: answers(`http://${address}/healthz`) });
  return { ...server, address, url: `http://${address}` };
}

const BROWSER_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** Opens a browser with a profile on disk, so that its caches make each load of the editor after the first cheaper. */
export async function launchBrowser(profile, options) {
  const { chromium } = await import('playwright-core');
  const executablePath = await program('chromium');
  return chromium.launchPersistentContext(join(profile, 'browser'), {
    executablePath,
    args: BROWSER_FLAGS,
    ...options,
  });
}

/** The newest desktop VS Code, or undefined where there is no display or no way to download it. */
export async function downloadDesktop(cachePath) {
  if (!hasDisplay()) return undefined;
  const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
  return downloadAndUnzipVSCode({ cachePath }).catch(() => undefined);
}
