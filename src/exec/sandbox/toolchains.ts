import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment } from '../../util/environment';
import { findProgram } from '../../util/find-program';

/** A cache without which a tool does not run. Commands write to one of their own. */
export interface Cache {
  /** This environment variable names the cache's folder. */
  variable: string;
  /** This is the folder of the user's own cache. */
  folder: string;
  /** If the folder holds more than caches, only these subfolders of it are shown. */
  parts?: string[];
  /** These variables let the tool read the user's cache while it writes to an empty one. */
  fallback?: Environment;
}

/** What a tool keeps outside its own installation, which PATH does not lead to. */
export interface Toolchain {
  /** The toolchain counts as installed if one of these programs is on PATH. */
  programs: string[];
  /** Commands see these files without the credentials in them. */
  settings?: string[];
  /** Commands can read these folders. */
  folders?: string[];
  /**
   * These folders are readable too, and are named in variables because commands have a cache folder
   * of their own.
   */
  named?: Environment;
  caches?: Cache[];
}

function toolchainsOf(env: Record<string, string | undefined>): Toolchain[] {
  const isMac = process.platform === 'darwin';
  const inHome = (...names: string[]): string[] => names.map((name) => join(homedir(), name));
  const at = (variable: string, usual: string): string => {
    const named = env[variable];
    return named || (isAbsolute(usual) ? usual : join(homedir(), usual));
  };
  const [config, data] = [at('XDG_CONFIG_HOME', '.config'), at('XDG_DATA_HOME', '.local/share')];
  const cache = at('XDG_CACHE_HOME', '.cache');
  const systemCache = isMac ? join(homedir(), 'Library/Caches') : cache;
  const systemData = isMac ? join(homedir(), 'Library/Application Support') : data;
  const [cargo, gradle] = [at('CARGO_HOME', '.cargo'), at('GRADLE_USER_HOME', '.gradle')];
  const named = (variable: string, usual: string): Environment => ({
    [variable]: at(variable, usual),
  });
  const cacheAt = (variable: string, usual: string): Cache => ({
    variable,
    folder: at(variable, usual),
  });

  const goSettings = at('GOENV', join(isMac ? systemData : config, 'go/env'));
  const go: typeof env = {
    ...(existsSync(goSettings) && (parseEnv(readFileSync(goSettings, 'utf8')) as object)),
    ...env,
  };
  const goPath = go.GOPATH?.split(delimiter)[0] || join(homedir(), 'go');
  const modules = go.GOMODCACHE || join(goPath, 'pkg/mod');

  return [
    {
      programs: ['git'],
      settings: [at('GIT_CONFIG_GLOBAL', '.gitconfig'), join(config, 'git/config')],
      folders: [join(config, 'git/ignore'), join(config, 'git/attributes')],
    },
    {
      programs: ['asdf', 'mise', 'pyenv', 'rbenv', 'nodenv'],
      settings: [
        ...inHome('.tool-versions', '.python-version', '.ruby-version', '.node-version', '.asdfrc'),
        join(config, 'mise/config.toml'),
      ],
      folders: [join(data, 'mise'), ...inHome('.asdf', '.local/state/mise/trusted-configs')],
    },
    {
      programs: ['node', 'bun', 'deno'],
      settings: [at('NPM_CONFIG_USERCONFIG', '.npmrc'), ...inHome('.yarnrc', '.yarnrc.yml')],
      folders: [
        ...[at('VOLTA_HOME', '.volta'), at('NVM_DIR', '.nvm'), join(data, 'pnpm')],
        ...inHome('.yarn/berry/cache', '.bun/install', '.cache/puppeteer', 'Library/pnpm'),
      ],
      named: {
        ...named('COREPACK_HOME', join(cache, 'node/corepack')),
        ...named('PLAYWRIGHT_BROWSERS_PATH', join(systemCache, 'ms-playwright')),
        ...named('CYPRESS_CACHE_FOLDER', join(systemCache, 'Cypress')),
      },
    },
    {
      programs: ['python3', 'python', 'uv'],
      settings: [
        ...[join(config, 'pip/pip.conf'), join(config, 'uv/uv.toml')],
        ...[join(config, 'pypoetry/config.toml'), ...inHome('.pip/pip.conf', '.condarc')],
      ],
      folders: [
        ...[at('UV_PYTHON_INSTALL_DIR', join(data, 'uv/python')), join(data, 'uv/tools')],
        ...[at('WORKON_HOME', '.virtualenvs'), join(data, 'virtualenvs')],
        ...[join(systemData, 'hatch/env'), ...inHome('.conda/envs')],
      ],
      named: named('POETRY_VIRTUALENVS_PATH', join(systemCache, 'pypoetry/virtualenvs')),
    },
    // A project may keep uv in its own environment.
    { programs: ['uv', 'python3'], caches: [cacheAt('UV_CACHE_DIR', join(cache, 'uv'))] },
    {
      programs: ['cargo'],
      settings: [join(cargo, 'config.toml'), join(cargo, 'config')],
      folders: [at('RUSTUP_HOME', '.rustup'), join(cargo, 'registry'), join(cargo, 'git')],
    },
    {
      programs: ['go'],
      settings: [goSettings],
      caches: [
        { variable: 'GOCACHE', folder: go.GOCACHE || join(systemCache, 'go-build') },
        {
          variable: 'GOMODCACHE',
          folder: modules,
          fallback: {
            GOPROXY: `file://${modules}/cache/download,${go.GOPROXY || 'https://proxy.golang.org,direct'}`,
          },
        },
      ],
    },
    {
      programs: ['java', 'gradle', 'mvn'],
      settings: [
        join(gradle, 'gradle.properties'),
        ...inHome('.m2/settings.xml', '.m2/toolchains.xml'),
      ],
      folders: inHome('.m2/repository', '.m2/wrapper', '.sdkman/candidates', '.jdks'),
      caches: [
        {
          variable: 'GRADLE_USER_HOME',
          folder: gradle,
          // The rest is left out, since the logs of Gradle's daemons hold the user's environment.
          parts: ['caches', 'wrapper', 'jdks'],
          fallback: { GRADLE_RO_DEP_CACHE: join(gradle, 'caches') },
        },
      ],
    },
    { programs: ['dotnet'], folders: [at('NUGET_PACKAGES', '.nuget/packages')] },
    {
      programs: ['ruby'],
      settings: inHome('.gemrc', '.bundle/config'),
      folders: [...inHome('.gem/ruby'), join(data, 'gem/ruby')],
    },
  ];
}

/** Returns the toolchains that have a program on PATH. */
export function installedToolchains(): Toolchain[] {
  return toolchainsOf(process.env).filter(({ programs }) =>
    programs.some((name) => findProgram(name)),
  );
}
