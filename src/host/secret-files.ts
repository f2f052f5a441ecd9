import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { workspaceFolder } from '../chat/store';
import { Checkout } from '../exec/checkout';
import { hiddenBlobsIn, readBlobs } from '../exec/git/hidden-history';
import { HiddenFiles } from '../exec/hidden-files';
import { Boundary } from '../policy/boundary';
import { decode } from '../text/encoding';
import { inSlices } from '../util/async';
import { registerSettings } from '../util/secrets/environment';
import { registerSecrets } from '../util/secrets/known';
import { registerPrivateKeys } from '../util/secrets/private-keys';
import { secretsInSetting, secretsInText } from '../util/secrets/values';
import { traced } from '../util/trace';
import { git } from '../workspace/git';
import { CREDENTIAL_SETTINGS } from '../workspace/hidden-names';
import { namesIn, stampAt, stampOf, statAt } from '../workspace/list-tree';
import type { Host } from './host';

// A hidden folder may hold a data set, which has no settings in it.
const MAX_FILES_IN_FOLDERS = 1000;
const MAX_SETTINGS_BYTES = 256 * 1024;
const MAX_OLD_VERSIONS = 200;
const IN_HOME = ['.netrc', '.npmrc', '.pypirc', '.git-credentials', '.config/git/credentials'];

/**
 * Returns the files among these paths, and up to a limit, the files inside the folders among them.
 */
export function filesAmong(paths: string[]): string[] {
  const isFolder = (path: string): boolean => statAt(path)?.isDirectory() ?? false;
  const [files, folders] = [paths.filter((path) => !isFolder(path)), paths.filter(isFolder)];
  const limit = files.length + MAX_FILES_IN_FOLDERS;
  for (const folder of folders) {
    for (const path of namesIn(folder).map((name) => join(folder, name))) {
      if (files.length >= limit) return files;
      (isFolder(path) ? folders : files).push(path);
    }
  }
  return files;
}

/** Returns the text of a hidden file, if it is small enough to hold settings. */
export function settingsIn(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_SETTINGS_BYTES ? readFileSync(file, 'utf8') : '';
}

/** Each submodule has settings of its own, in a folder that is named after its path. */
function gitSettingsIn(folder: string): string[] {
  const config = join(folder, 'config');
  if (statAt(config)?.isFile()) return [config, ...gitSettingsIn(join(folder, 'modules'))];
  return namesIn(folder).flatMap((name) => gitSettingsIn(join(folder, name)));
}

/** Registers the secrets in a file's content, and returns true if there are any. */
function register(bytes: Buffer, isHidden: boolean): boolean {
  const text = decode(bytes)?.text ?? '';
  const secrets = secretsInText(text, isHidden);
  registerPrivateKeys(text);
  registerSecrets(secrets);
  return secrets.length > 0;
}

/** Finds a workspace's hidden files, and gives the redactor the secrets in them, in git and in its settings. */
export class SecretFiles {
  private readonly folder: string;
  private readonly finder: HiddenFiles;
  private readonly stamps = new Map<string, string>();
  private readonly holders = new Set<string>();
  private found: Promise<Checkout> | undefined;
  private gitSettingsRead: string | undefined;

  constructor(private readonly host: Pick<Host, 'workspace' | 'home'>) {
    this.folder = workspaceFolder(host.home, host.workspace.roots);
    this.finder = new HiddenFiles(join(this.folder, 'hidden-files.json'));
  }

  checkout(): Promise<Checkout> {
    this.found ??= Checkout.of(this.host.workspace.roots);
    return this.found;
  }

  /** Forgets the checkout, since a repository may have been made or removed. */
  forgetCheckout(): void {
    this.found = undefined;
  }

  /**
   * Whether a file that is not hidden, such as .npmrc, held credentials when the hidden files were
   * last found.
   */
  readonly holdsCredentials = (file: string): boolean => this.holders.has(file);

  /** Returns the hidden files and folders, by their paths on disk. */
  async find({ patterns, hidesOnDisk }: Boundary): Promise<string[]> {
    if (!this.host.workspace.roots[0]?.dir) return [];
    const checkout = await this.checkout();
    const inView = checkout.gitFolders.flatMap(gitSettingsIn);
    const asked = this.askGit(checkout, inView);
    const hidden = await this.finder.find(
      [...checkout.workTrees, ...checkout.linked],
      [...[...patterns.values()].flat(), ...CREDENTIAL_SETTINGS],
      (path, isFolder) => {
        if (hidesOnDisk(path, isFolder)) return true;
        if (!isFolder && CREDENTIAL_SETTINGS.includes(basename(path))) inView.push(path);
        return false;
      },
    );
    await inSlices(filesAmong(hidden), (file) => this.read(file, true));
    const inHome = IN_HOME.map((name) => join(homedir(), name));
    await inSlices([...inView, ...inHome], (file) => this.read(file, false));
    await asked;
    return hidden;
  }

  /** Returns the ids of the blobs in which a repository holds hidden files. */
  async findInGit(top: string, { patterns, hidesOnDisk }: Boundary): Promise<string[]> {
    const blobs = await hiddenBlobsIn(
      top,
      [...patterns.values()].flat(),
      (file) => hidesOnDisk(file, false),
      join(this.folder, 'hidden-in-git'),
    );
    const small = blobs.filter(({ bytes }) => bytes <= MAX_SETTINGS_BYTES);
    await inSlices(await readBlobs(top, small.slice(0, MAX_OLD_VERSIONS)), (bytes) =>
      register(bytes, true),
    );
    return blobs.map(({ id }) => id);
  }

  private read(file: string, isHidden: boolean): void {
    try {
      // The file may be a link to one elsewhere, or a pipe that a password manager serves.
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats?.isFile() || stats.size > MAX_SETTINGS_BYTES) return;
      if (this.stamps.get(file) === stampOf(stats)) return;
      this.stamps.set(file, stampOf(stats));
      if (register(readFileSync(file), isHidden)) this.holders.add(file);
      else this.holders.delete(file);
    } catch (error) {
      traced(`Reading ${file}`)(error);
    }
  }

  /**
   * Only git knows every file that its settings come from. Listing the settings runs no program
   * that they name.
   */
  private async askGit({ dir, repositories }: Checkout, files: string[]): Promise<void> {
    const stamps = [...files, join(homedir(), '.gitconfig')].map(stampAt).join();
    if (stamps === this.gitSettingsRead) return;
    for (const folder of repositories.length > 0 ? repositories.map(({ top }) => top) : [dir]) {
      const listed = await git(folder, ['config', '--list', '-z']).catch(
        traced("Reading git's settings", ''),
      );
      for (const [name = '', ...value] of listed.split('\0').map((entry) => entry.split('\n'))) {
        // A setting that rewrites addresses has an address in its name.
        const texts = [name, ...value].flatMap((text) => secretsInText(text, false));
        registerSecrets([...texts, ...secretsInSetting(name, value.join('\n'))]);
      }
    }
    this.gitSettingsRead = stamps;
  }
}

/** Call it before a message, or what is attached to one, is cut or logged. */
export async function findSecrets(host: Host, files = new SecretFiles(host)): Promise<void> {
  registerSettings(process.env);
  await files.find(await Boundary.load(host.workspace, host.settings().trusted));
}
