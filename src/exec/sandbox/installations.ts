import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { traced } from '../../util/trace';
import { realLocation } from '../../workspace/disk';
import { stampAt, statAt } from '../../workspace/list-tree';
import { isWithin } from '../../workspace/paths';

const LIBRARIES = ['lib', 'lib64', 'libexec', 'include'];
const SYSTEM = /^\/(usr|s?bin|etc|lib)\//;
const LEADS_TO_TOOLS =
  /^((JAVA|GEM|ANDROID|MAVEN|GRADLE)_HOME|(GO|PYENV_|DOTNET_|ANDROID_SDK_)ROOT|VIRTUAL_ENV|CONDA_PREFIX|(GEM_|LD_LIBRARY_|PKG_CONFIG_)PATH|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|PIP_CERT|\w+_CA_BUNDLE|GIT_SSL_CAINFO)$/;

/** Whether a folder holds the data of many programs, and so is no single tool's own. */
export function isShared(folder: string): boolean {
  const home = realLocation(homedir());
  const shared = ['.local/share', '.config', '.cache', 'Library/Application Support'];
  const all = [
    ...shared.map((name) => join(home, name)),
    '/tmp',
    '/var/tmp',
    '/run',
    '/home',
    '/root',
    '/mnt',
  ];
  const real = realLocation(folder);
  return all.some((one) => isWithin(real, one));
}

/** A project can have `bin` and `lib` too, and is no toolchain. */
function isInstallation(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  return has('bin') && LIBRARIES.some(has) && !has('.git');
}

/**
 * Returns what the programs in a folder need around them. Only known layouts count, since a tool
 * may keep its sign-in beside any other folder.
 */
function around(folder: string): string[] {
  const [name, parent] = [basename(folder), dirname(folder)];
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (modules) return [modules];
  if (!/^(s?bin|condabin|shims|libexec)$/.test(name)) return [];
  if (isShared(parent)) return LIBRARIES.map((library) => join(parent, library));
  // A version manager's shims start the versions that lie beside them.
  if (name === 'shims' || isInstallation(parent)) return [parent, ...interpreterOf(parent)];
  return LIBRARIES.map((library) => join(parent, library));
}

/** Returns the Python that an environment was made from, as the environment spells it. */
export function interpreterOf(environment: string): string[] {
  const file = join(environment, 'pyvenv.cfg');
  const bin = statAt(file)?.isFile() && /^home *= *(\/.*)/m.exec(readFileSync(file, 'utf8'))?.[1];
  return bin && !isShared(dirname(bin)) && isInstallation(dirname(bin)) ? [dirname(bin)] : [];
}

function ledToBy(folder: string): string[] {
  const found = [folder, ...around(folder), ...around(realLocation(folder))];
  // A package may have put any link here.
  if (basename(folder) === '.bin') return found;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const link = join(folder, entry.name);
    if (!entry.isSymbolicLink() || !existsSync(link)) continue;
    const target = realLocation(link);
    // The system has hundreds of such links, and every sandbox shows both of their ends.
    if (SYSTEM.test(link) && SYSTEM.test(target)) continue;
    if (dirname(target) !== folder && statAt(target)?.isFile())
      found.push(link, ...around(dirname(target)));
  }
  return found;
}

const known = new Map<string, { stamp: string | undefined; paths: string[] }>();

/**
 * Lists the folders on PATH, and the installations of the programs in them. The project's own
 * folders are not followed.
 */
export function installations(isProjects: (path: string) => boolean): string[] {
  const listed = (value = ''): string[] => value.split(delimiter).filter(isAbsolute);
  const onPath = listed(process.env.PATH)
    .map((folder) => join(folder, '.'))
    .filter((folder) => existsSync(folder) && !isProjects(folder))
    .flatMap((folder) => {
      const stamp = stampAt(realLocation(folder));
      try {
        if (known.get(folder)?.stamp !== stamp)
          known.set(folder, { stamp, paths: [...new Set(ledToBy(folder))] });
      } catch (error) {
        traced(`Listing ${folder}`)(error);
      }
      return known.get(folder)?.paths ?? [folder];
    });
  const named = Object.entries(process.env).flatMap(([name, value]) =>
    LEADS_TO_TOOLS.test(name) ? listed(value) : [],
  );
  return [...new Set([...onPath, ...named])];
}
