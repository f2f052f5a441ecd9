import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { cache, download, isWindows, run, runNode, step, which } from './system.mjs';

const system = `${process.platform}-${process.arch}`;
const cpuBuild = (name) => (process.platform === 'darwin' ? name : `${name}=*=cpu*`);

const MAVEN_PACKAGES =
  'maven junit4 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java';

/** The tests link these packages into their samples, so a copy on PATH does not serve. */
function fromNpm(packages) {
  return {
    prefers: (file) => file.startsWith(cache),
    ownInstaller: (folder) =>
      run('npm', ['install', '--silent', '--prefix', folder, ...packages.split(' ')]),
    byHand: 'npm test',
  };
}

function fromPyPi(packages) {
  return {
    prefers: (file) => file.startsWith(cache),
    async ownInstaller(folder) {
      await run(which('python3') ?? 'python', ['-m', 'venv', folder]);
      await run(join(folder, 'bin', 'pip'), ['install', '--quiet', ...packages.split(' ')]);
    },
    byHand: 'sudo apt-get install python3-venv',
  };
}

const PROGRAMS = {
  'code-server': {
    conda: 'code-server',
    release: {
      repository: 'coder/code-server',
      assets: {
        'linux-x64': /linux-amd64\.tar\.gz$/,
        'linux-arm64': /linux-arm64\.tar\.gz$/,
        'darwin-x64': /macos-amd64\.tar\.gz$/,
        'darwin-arm64': /macos-arm64\.tar\.gz$/,
      },
    },
    byHand: 'conda install -c conda-forge code-server',
  },
  'llama-server': {
    folder: 'llama.cpp',
    conda: cpuBuild('llama.cpp'),
    release: {
      repository: 'ggml-org/llama.cpp',
      assets: {
        'linux-x64': /bin-ubuntu-x64\./,
        'linux-arm64': /bin-ubuntu-arm64\./,
        'darwin-x64': /bin-macos-x64\./,
        'darwin-arm64': /bin-macos-arm64\./,
        'win32-x64': /bin-win-cpu-x64\./,
      },
    },
    byHand: 'conda install -c conda-forge llama.cpp',
  },
  ollama: { conda: cpuBuild('ollama'), byHand: 'conda install -c conda-forge ollama' },
  litellm: {
    // conda-forge's build lacks the proxy.
    async ownInstaller(folder) {
      await run(which('python3') ?? 'python', ['-m', 'venv', folder]);
      await run(join(folder, 'bin', 'pip'), ['install', '--quiet', 'litellm[proxy]']);
    },
    byHand: "pipx install 'litellm[proxy]'",
  },
  jest: {
    folder: 'javascript-runners',
    ...fromNpm('jest@30 vitest@4 vite@7 tape@5 turbo@2 pnpm@10 yarn@1'),
  },
  claude: {
    folder: 'agents',
    ...fromNpm('@anthropic-ai/claude-code@2.1 @openai/codex@0.177 @github/copilot@1.0'),
  },
  pytest: { folder: 'python-runners', ...fromPyPi('pytest pytest-xdist django') },
  tox: fromPyPi('tox uv'),
  nx: fromNpm('nx@21'),
  go: { conda: 'go-nocgo', byHand: 'conda install -c conda-forge go' },
  cargo: { conda: 'rust', byHand: 'conda install -c conda-forge rust' },
  'cargo-nextest': { conda: 'cargo-nextest', byHand: 'cargo install cargo-nextest' },
  ctest: { conda: 'cmake', byHand: 'conda install -c conda-forge cmake' },
  gradle: { conda: 'gradle', byHand: 'conda install -c conda-forge gradle' },
  mvn: {
    // With Debian's plug-ins and JUnit, Maven and Gradle need no network.
    apt: MAVEN_PACKAGES,
    prefers: () =>
      existsSync('/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin'),
    byHand: `sudo apt-get install ${MAVEN_PACKAGES}`,
  },
  rspec: { apt: 'ruby-rspec', byHand: 'gem install rspec' },
  'redis-server': {
    conda: 'redis-server',
    apt: 'redis-server',
    byHand: 'conda install -c conda-forge redis-server',
  },
  bwrap: {
    folder: 'bubblewrap',
    conda: 'bubblewrap>=0.11',
    apt: 'bubblewrap',
    prefers: (file) => execFileSync(file, ['--help']).includes('--overlay'),
    byHand: 'sudo apt-get install bubblewrap',
  },
  wine: { apt: 'wine wine64', byHand: 'sudo apt-get install wine wine64' },
  'x86_64-w64-mingw32-ld': {
    apt: 'binutils-mingw-w64-x86-64',
    byHand: 'sudo apt-get install binutils-mingw-w64-x86-64',
  },
  chromium: {
    otherNames: ['chromium-browser', 'google-chrome'],
    places: [
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
    ],
    apt: 'chromium',
    async ownInstaller() {
      await runNode(['node_modules/playwright-core/cli.js', 'install', 'chromium']);
      return (await import('playwright-core')).chromium.executablePath();
    },
    byHand: 'npx playwright-core install chromium',
  },
};

function findIn(folder, name) {
  const file = isWindows ? `${name}.exe` : name;
  const inner = existsSync(folder) ? readdirSync(folder).map((entry) => join(folder, entry)) : [];
  const candidates = [folder, ...inner].flatMap((place) => [
    join(place, 'bin', file),
    join(place, '.bin', file),
    join(place, file),
  ]);
  return (
    candidates.find((candidate) => existsSync(candidate) && !inner.includes(candidate)) ??
    candidates.find(existsSync)
  );
}

async function fromConda({ conda }, folder) {
  const manager = ['micromamba', 'mamba', 'conda'].map(which).find(Boolean);
  if (!conda || !manager) return;
  await rm(folder, { recursive: true, force: true });
  await run(manager, [
    'create',
    '-y',
    '-q',
    '-p',
    folder,
    '--override-channels',
    '-c',
    'conda-forge',
    conda,
  ]);
}

async function fromApt({ apt }) {
  if (!apt || process.getuid?.() !== 0 || !which('apt-get')) return;
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  await run('apt-get', ['update', '-qq'], { env });
  await run('apt-get', ['install', '-y', '-qq', ...apt.split(' ')], { env });
}

async function fromMaker({ release, ownInstaller }, folder) {
  const pattern = release?.assets[system];
  if (!pattern) return ownInstaller?.(folder);
  const latest = await (
    await fetch(`https://api.github.com/repos/${release.repository}/releases/latest`)
  ).json();
  const url = latest.assets.find(({ name }) => pattern.test(name)).browser_download_url;
  const archive = join(cache, basename(url));
  await download(url, archive);
  await mkdir(folder, { recursive: true });
  await run('tar', ['-xf', archive, '-C', folder]);
  await rm(archive);
}

/** The path of a program: from PATH, from the cache, or newly fetched by a route that this machine has. */
export async function program(name) {
  const recipe = PROGRAMS[name];
  const folder = join(cache, recipe.folder ?? name);
  const found = () => {
    const onPath = [name, ...(recipe.otherNames ?? [])].map(which);
    return [...onPath, ...(recipe.places ?? []), findIn(folder, name)].filter(
      (file) => file && existsSync(file),
    );
  };
  const best = () => found().find(recipe.prefers ?? Boolean);
  if (best()) return best();

  step(`Getting ${name}`);
  for (const route of [fromConda, fromApt, fromMaker]) {
    const fetched = await route(recipe, folder).catch((error) => console.log(`  ${error.message}`));
    if (fetched ?? best()) return fetched ?? best();
  }
  if (found().length > 0) return found()[0];
  throw new Error(`Could not get ${name}. Run this, then try again:\n  ${recipe.byHand}`);
}
