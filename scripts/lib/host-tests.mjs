import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AS_COMMON_JS } from './bundling.mjs';
import {
  downloadDesktop,
  launchBrowser,
  profileFlags,
  startCodeServer,
  writeSettings,
} from './editor.mjs';
import { cache, repository } from './system.mjs';

const TIME_LIMIT_MS = 240_000;
const modelProvider = join(repository, 'test', 'host', 'provider');
const bundle = join(repository, 'out', 'host-tests.cjs');

async function buildSuite() {
  const { build } = await import('esbuild');
  await build({
    entryPoints: [join(repository, 'test', 'host', 'index.ts')],
    outfile: bundle,
    external: ['mocha'],
    ...AS_COMMON_JS,
  });
}

async function inDesktop(vscodeExecutablePath, { profile, folder, env }) {
  const { runTests } = await import('@vscode/test-electron');
  await runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: repository,
    extensionTestsPath: bundle,
    extensionTestsEnv: env,
    launchArgs: [...profileFlags(profile), '--disable-workspace-trust', folder],
  });
}

async function inCodeServer({ profile, folder, env }) {
  const server = await startCodeServer({ profile, install: false, env });
  const browser = await launchBrowser(profile);
  try {
    const remote = `vscode-remote://${server.address}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote + repository],
      ['extensionTestsPath', remote + bundle],
    ]);
    const page = await browser.newPage();
    await page.goto(`${server.url}/?${new URLSearchParams({ folder, payload })}`);
    const deadline = Date.now() + TIME_LIMIT_MS;
    while (!existsSync(env.REDLINE_TEST_REPORT) && Date.now() < deadline) await sleep(200);
  } finally {
    await browser.close();
    await server.stop();
  }
}

/** Runs the Mocha suite inside a real extension host, and returns its counts. */
export async function runHostTests() {
  await buildSuite();
  const scratch = await mkdtemp(join(tmpdir(), 'redline-host-'));
  const env = {
    REDLINE_TEST_REPORT: join(scratch, 'report.json'),
    REDLINE_HOME: join(scratch, 'home'),
  };
  const setting = { profile: join(scratch, 'profile'), folder: join(scratch, 'project'), env };
  try {
    await mkdir(setting.folder);
    await cp(modelProvider, join(setting.profile, 'extensions', 'test.scripted-models-1.0.0'), {
      recursive: true,
    });
    await writeSettings(setting.profile, { 'files.autoSave': 'off' });
    const desktop = await downloadDesktop(join(cache, 'vscode'));
    await (desktop ? inDesktop(desktop, setting) : inCodeServer(setting));
    if (!existsSync(env.REDLINE_TEST_REPORT)) {
      throw new Error('The extension host wrote no report.');
    }
    const { lines, ...counts } = JSON.parse(await readFile(env.REDLINE_TEST_REPORT, 'utf8'));
    console.log(lines.join('\n'));
    return counts;
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
