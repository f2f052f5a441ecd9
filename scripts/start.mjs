import { randomBytes } from 'node:crypto';
import { cp, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { desktopCode, profileFlags, startCodeServer, vsix, writeSettings } from './lib/editor.mjs';
import { startLlama } from './lib/model-servers.mjs';
import { fetchModel } from './lib/models.mjs';
import { program } from './lib/programs.mjs';
import { main, repository, run, runNode, step } from './lib/system.mjs';

const TRY_THIS =
  'Run "Redline: Prove Changes" from the palette, and press Enter at both questions. With a model, go on with "Ask for tests".';

/** The sample, with a fix that is not committed yet. */
async function makeSample(project) {
  const git = (...args) =>
    run(
      'git',
      ['-c', 'user.name=Sample', '-c', 'user.email=', '-c', 'commit.gpgSign=false', ...args],
      { cwd: project },
    );
  await cp(join(repository, 'scripts', 'sample'), project, { recursive: true });
  await git('init', '--quiet');
  await git('add', '.');
  await git('commit', '--quiet', '--message', 'Add a cart');
  await cp(join(repository, 'scripts', 'sample-change'), project, { recursive: true });
}

async function modelSettings() {
  const named = process.env.REDLINE_MODEL ?? process.env.OPENAI_MODEL;
  if (named) {
    step(`Using ${named}, which the environment names`);
    return {};
  }
  try {
    const { baseUrl, model } = await startLlama(await fetchModel());
    return { 'redline.baseUrl': baseUrl, 'redline.model': model };
  } catch (error) {
    console.log(`${error.message}\nThe chat will guide you to a model of your own.`);
    return {};
  }
}

/** Draft review is at its best with an overlay, and works without one. */
async function offerSandbox() {
  const bwrap = process.platform === 'linux' && (await program('bwrap').catch(() => undefined));
  if (bwrap) process.env.PATH += `${delimiter}${dirname(bwrap)}`;
}

await main(async () => {
  await runNode(['scripts/package.mjs']);
  const scratch = await mkdtemp(join(tmpdir(), 'redline-'));
  const [project, profile] = [join(scratch, 'sample'), join(scratch, 'profile')];
  await makeSample(project);
  const model = process.argv.includes('--no-model') ? {} : await modelSettings();
  await writeSettings(profile, { 'redline.review': 'draft', ...model });
  await offerSandbox();

  const code = desktopCode();
  if (code) {
    await run(code, [...profileFlags(profile), '--install-extension', vsix]);
    step(`Opening VS Code. ${TRY_THIS}`);
    await run(code, [
      ...profileFlags(profile),
      '--disable-workspace-trust',
      '--new-window',
      '--wait',
      project,
    ]);
    return;
  }
  const password = randomBytes(12).toString('hex');
  const server = await startCodeServer({ profile, password });
  step(
    `Open ${server.url}/?folder=${project}\n  Password: ${password}\n  ${TRY_THIS}\n  Ctrl+C ends it.`,
  );
  await server.exited;
});
