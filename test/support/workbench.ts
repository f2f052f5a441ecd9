import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { _electron } from 'playwright-core';
import {
  builtInExtensions,
  downloadDesktop,
  launchBrowser,
  profileFlags,
  startCodeServer,
  vsix,
  writeSettings,
} from '../../scripts/lib/editor.mjs';
import { cache, repository, run } from '../../scripts/lib/system.mjs';
import { isWindows, Scratch, until } from './scratch';
import { ScriptedServer } from './scripted-server';

const VIEWPORT = { width: 1280, height: 800 };
// Without a GPU, whatever moves on the page keeps a core busy.
const FRUGAL = {
  'workbench.reduceMotion': 'on',
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'git.enabled': false,
  'npm.autoDetect': 'off',
  'typescript.tsserver.useSyntaxServer': 'never',
};
// These built-in extensions start in every window, or start a server, and cost a tenth of the time.
const COSTLY =
  /language-features|emmet|debug|github|authentication|terminal-suggest|merge-conflict|mermaid|-editing|^(npm|grunt|gulp|jake)$/;
const THEMES = {
  'Light Modern': 'vscode-light',
  'Dark High Contrast': 'vscode-high-contrast',
  'Light High Contrast': 'vscode-high-contrast-light',
  'Dark Modern': 'vscode-dark',
};
const WIDTHS = { narrow: 220, wide: 620 };

/** One installed editor and one browser. Each folder that is opened in it starts from a clean state. */
class Installation {
  readonly profile = new Scratch();
  readonly home = new Scratch();
  server;
  browser;

  /** Links the editor's own extensions into a folder, which is read anew by each window. */
  async chooseBuiltIns(hasAll) {
    const [all, chosen] = [await builtInExtensions(), this.profile.path('built-in')];
    if (!all) return undefined;
    rmSync(chosen, { recursive: true, force: true });
    mkdirSync(chosen);
    for (const name of readdirSync(all).filter((one) => hasAll || !COSTLY.test(one)))
      symlinkSync(join(all, name), join(chosen, name));
    return chosen;
  }

  async open(folder, { allBuiltIns, ...options }) {
    const builtIns = await this.chooseBuiltIns(allBuiltIns);
    [this.server, this.browser] = await Promise.all([
      this.server ?? startCodeServer({ profile: this.profile.dir, builtIns, ...options }),
      this.browser ??
        launchBrowser(this.profile.dir, { viewport: VIEWPORT, reducedMotion: 'reduce' }),
    ]);
    const page = await this.browser.newPage();
    const origin = this.server.url;
    const devTools = await this.browser.newCDPSession(page);
    await devTools.send('Storage.clearDataForOrigin', {
      origin,
      storageTypes: 'indexeddb,local_storage',
    });
    await page.addInitScript(() => {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync('*, ::before { animation: none !important; transition: none !important }');
      document.adoptedStyleSheets.push(sheet);
    });
    await page.goto(`${origin}/?folder=${folder}`);
    const close = async () => {
      // Leaving the page ends its extension host, which closing it would not.
      page.on('dialog', (dialog) => dialog.accept());
      await page.goto('about:blank');
      await page.close();
    };
    return { page, close };
  }

  clear() {
    const stale = readdirSync(this.home.dir).filter((name) => name !== 'compiled');
    for (const path of [
      ...stale.map((name) => this.home.path(name)),
      this.profile.path('data/Machine/settings.json'),
    ])
      rmSync(path, { recursive: true, force: true, maxRetries: 5 });
  }

  stop() {
    return Promise.all([this.browser?.close(), this.server?.stop()]);
  }
}

const shared = new Installation();
// A benchmark uses this file without Mocha.
globalThis.after?.(() => shared.stop());

// code-server has no Windows build.
async function openOnDesktop(profile, folder, { env, askTrust }) {
  const executablePath = await downloadDesktop(join(cache, 'vscode'));
  assert.ok(
    executablePath,
    'Could not download VS Code. Check the network, then run npm test again.',
  );
  const { resolveCliPathFromVSCodeExecutablePath } = await import('@vscode/test-electron');
  await run(resolveCliPathFromVSCodeExecutablePath(executablePath), [
    ...profileFlags(profile),
    '--install-extension',
    vsix,
  ]);
  const args = [
    ...profileFlags(profile),
    ...(askTrust ? [] : ['--disable-workspace-trust']),
    folder,
  ];
  const app = await _electron.launch({ executablePath, args, env: { ...process.env, ...env } });
  return { page: await app.firstWindow(), close: () => app.close() };
}

/** The packaged extension in a clean, real editor, driven as a user would. */
export class Workbench {
  server;
  project;
  page;
  close;

  constructor(readonly installation = new Installation()) {}

  async start({
    files = {},
    settings = {},
    hasModel = true,
    askTrust = false,
    env: extraEnv = {},
    folder = undefined,
    allBuiltIns = true,
  } = {}) {
    if (this.installation === shared) shared.clear();
    this.server = await new ScriptedServer().start();
    this.project = new Scratch(files, folder ?? new Scratch().path('project'));
    const model = hasModel
      ? { 'redline.baseUrl': this.server.url, 'redline.model': 'scripted' }
      : {};
    await writeSettings(this.profile.dir, {
      'files.autoSave': 'off',
      'window.dialogStyle': 'custom',
      ...FRUGAL,
      ...model,
      ...settings,
    });
    const unset = { REDLINE_MODEL: '', OPENAI_MODEL: '', REDLINE_API_KEY: '' };
    const env = { REDLINE_HOME: this.home.dir, ...unset, ...extraEnv };
    const options = { env, askTrust, allBuiltIns };
    const opening = isWindows
      ? openOnDesktop(this.profile.dir, this.project.dir, options)
      : this.installation.open(this.project.dir, options);
    Object.assign(this, await opening);
    this.page.setDefaultTimeout(45_000);
    await this.loaded();
    return this;
  }

  get profile() {
    return this.installation.profile;
  }

  get home() {
    return this.installation.home;
  }

  async stop() {
    await this.close?.();
    if (this.installation !== shared) await this.installation.stop();
    await this.server?.stop();
  }

  loaded() {
    return this.page.locator('.activitybar [aria-label^="Redline"]').first().waitFor();
  }

  async reload() {
    await this.page.reload();
    await this.loaded();
    await this.openChat();
  }

  /** On a busy machine code-server sometimes opens a workspace without its folders, until it is loaded again. */
  async openWorkspace(file) {
    const folders = this.page.locator('.explorer-folders-view');
    const none = this.page.getByText('You have not yet added a folder');
    await until(async () => {
      await this.page.goto(`${new URL(this.page.url()).origin}/?workspace=${file}`);
      await this.loaded();
      await this.command('File: Focus on Files Explorer');
      await folders.or(none).first().waitFor();
      return folders.isVisible();
    }, 120_000);
    await this.openChat();
  }

  get chat() {
    return this.page.frameLocator('iframe.webview[src*="redline"]').frameLocator('#active-frame');
  }

  get message() {
    return this.chat.getByRole('textbox', { name: 'Message', exact: true });
  }

  button(name) {
    return this.chat.getByRole('button', { name, exact: true });
  }

  sees(text) {
    return this.chat.getByText(text).last().waitFor();
  }

  async quickInput(prefix, label) {
    const box = this.page.locator('.quick-input-widget input');
    const row = this.page.locator('.quick-input-list .monaco-list-row', { hasText: label }).first();
    // A key pressed while the workbench moves focus can get lost.
    await until(async () => {
      if (!(await box.isVisible())) await this.page.locator('.command-center-center').click();
      try {
        await box.fill(prefix + label, { timeout: 2000 });
        await row.click({ timeout: 3000 });
        return true;
      } catch {
        // The palette lists its commands once, perhaps before the extensions have given theirs.
        await this.page.keyboard.press('Escape');
        return false;
      }
    }, 60_000);
  }

  command(title) {
    return this.quickInput('>', title);
  }

  async openFile(name) {
    await this.quickInput('', name);
    await this.editor(name).waitFor();
  }

  /** The text editor that shows a file of the workspace, or with `scheme` a document of ours. */
  editor(name, scheme = isWindows ? 'file' : 'vscode-remote') {
    return this.page.locator(`.monaco-editor[data-uri^="${scheme}:"][data-uri*="${name}"]`).first();
  }

  async textOf(editor) {
    const lines = await editor
      .locator('.view-line')
      .evaluateAll((elements) =>
        elements.sort((a, b) => a.offsetTop - b.offsetTop).map((line) => line.textContent),
      );
    return lines.join('\n').replaceAll('\u00a0', ' ');
  }

  async openChat() {
    await this.command('Redline: Ask Agent');
    await this.chat.locator('main').waitFor();
  }

  async newChat() {
    await this.command('Redline: New Chat');
    await this.sees('What should change?');
  }

  async ask(text, ...steps) {
    this.server.script(...steps);
    await this.message.fill(text);
    await this.message.press('Enter');
    await this.chat
      .locator('.user', { hasText: text.slice(0, 30) })
      .last()
      .waitFor();
  }

  async idle() {
    await until(() => this.server.steps.length === 0);
    await this.chat
      .getByRole('status')
      .filter({ hasText: /Working|Waiting/ })
      .waitFor({ state: 'detached' });
  }

  async widenSidebar(width) {
    const { x, width: old } = await this.page.locator('.part.sidebar').boundingBox();
    await this.page.mouse.move(x + old, 400);
    await this.page.mouse.down();
    await this.page.mouse.move(x + width, 400, { steps: 4 });
    await this.page.mouse.up();
  }

  /** Goes back by keyboard until this has the focus. */
  tabTo(locator, key = 'Shift+Tab') {
    return until(async () => {
      await this.page.keyboard.press(key);
      return locator.evaluate((element) => element === document.activeElement);
    });
  }

  async assertAccessible() {
    const frame = await (await this.chat.locator('main').elementHandle()).ownerFrame();
    if (!(await frame.evaluate(() => 'axe' in window))) await frame.evaluate(axe.source);
    // The page is one pane of the editor, which has the top heading.
    const options = { rules: { 'page-has-heading-one': { enabled: false } } };
    const found = await frame.evaluate(
      async (rules) => (await window.axe.run(rules)).violations,
      options,
    );
    const faults = found.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
    assert.deepEqual(faults, []);
    const overflow = await this.chat
      .locator('.scroller')
      .evaluate((element) => element.scrollWidth - element.clientWidth);
    assert.equal(overflow, 0);
  }

  /** Checks the page in the last few themes, narrow and wide in turn. ALL_LOOKS=1 tries every pair. */
  async inLooks(name, count = 2) {
    const themes = Object.entries(THEMES).slice(process.env.ALL_LOOKS ? 0 : -count);
    const { width: usual } = await this.page.locator('.part.sidebar').boundingBox();
    for (const [index, [theme, kind]] of themes.entries()) {
      await this.command('Preferences: Color Theme');
      await this.page.getByPlaceholder('Select Color Theme').waitFor();
      await this.quickInput('', theme);
      await this.chat.locator(`body[data-vscode-theme-kind="${kind}"]`).waitFor();
      const widths = Object.entries(WIDTHS).filter(
        (_, at) => process.env.ALL_LOOKS || at === index % 2,
      );
      for (const [word, width] of widths) {
        await this.widenSidebar(width);
        await this.screenshot(`${name} ${theme} ${word}`);
        await this.assertAccessible();
      }
    }
    await this.widenSidebar(usual);
  }

  screenshot(name) {
    return this.page.screenshot({
      path: join(repository, 'out', 'screenshots', `${name.replace(/\W+/g, '-')}.png`),
    });
  }
}

/** Call inside `describe`: one editor for its tests, and a screenshot of any that fails. */
export function useWorkbench(options = {}) {
  // The environment and the trust of folders are fixed when an editor starts.
  const canShare = !isWindows && !options.env && !options.askTrust;
  const workbench = new Workbench(canShare ? shared : undefined);
  before(async () => {
    await workbench.start({ allBuiltIns: false, ...options });
    if (!options.askTrust) await workbench.openChat();
  });
  afterEach(async function () {
    if (this.currentTest.state === 'failed')
      await workbench.screenshot(`failed ${this.currentTest.title}`);
    assert.deepEqual(workbench.server.violations, []);
  });
  after(() => workbench.stop());
  return workbench;
}
