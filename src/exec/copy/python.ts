import { execFile } from 'node:child_process';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { childEnvironment, type Environment } from '../../util/environment';
import { writeWhole } from '../../util/stored';
import { traced } from '../../util/trace';
import type { Checkout } from '../checkout';
import { pythonEnvironments } from '../venvs';
import type { Redirect } from './redirect';

const EDITABLE = /\.(pth|egg-link)$|^_+editable.*\.py$/;
const MAY_SKIP_THE_HOOK = /PYTHONPATH\s*=|python[\w.]*\s+-\w*[IES]/;
const PRINT_SITE_FOLDERS =
  'import site; print("\\n".join(site.getsitepackages() + [site.getusersitepackages()]))';

/** Python runs this at its start, after the editable installs have said where the project is. */
function hook(pairs: [string, string][]): string {
  return `# -*- coding: utf-8 -*-
def _use_the_copy(pairs):
    import os, sys
    from importlib import machinery, util
    here = os.path.dirname(__file__)

    def moved(path):
        whole = os.path.realpath(path)
        for real, copy in pairs:
            if os.path.normcase(whole + os.sep).startswith(os.path.normcase(real + os.sep)):
                return copy + whole[len(real):]
        return path

    class Finder:
        @classmethod
        def find_spec(cls, name, path=None, target=None):
            for finder in sys.meta_path[sys.meta_path.index(cls) + 1:]:
                spec = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
                if spec and spec.has_location and moved(spec.origin) != spec.origin:
                    return util.spec_from_file_location(name, moved(spec.origin))
                if spec:
                    return spec

    sys.path[:] = [path and moved(path) for path in sys.path if path != here]
    sys.meta_path.insert(0, Finder)
    open(os.path.join(here, "ran"), "w").close()
    theirs = machinery.PathFinder.find_spec("sitecustomize")
    if theirs:
        theirs.loader.exec_module(util.module_from_spec(theirs))


_use_the_copy(${JSON.stringify(pairs)})
`;
}

function siteFoldersOf(environment: string): string[] {
  const lib = join(environment, 'lib');
  const versions = existsSync(lib) ? readdirSync(lib) : [];
  return [join(environment, 'Lib'), ...versions.map((name) => join(lib, name))].map((dir) =>
    join(dir, 'site-packages'),
  );
}

/** An environment outside the checkout is not ours to rewrite, so Python itself is sent to the copy. */
export class PythonRedirect {
  private siteFolders: Promise<string[]> | undefined;
  private isOn = false;

  constructor(
    private readonly checkout: Checkout,
    private readonly redirect: Redirect,
    private readonly folder: string,
  ) {}

  /** Returns a way to ask, after the command, through which install it may have used the real files. */
  async prepare(text: string): Promise<() => string | undefined> {
    const { checkout, folder } = this;
    const environments = pythonEnvironments(checkout, text);
    const isProject = [checkout.dir, ...checkout.workTrees].some((dir) =>
      ['pyproject.toml', 'setup.py'].some((name) => existsSync(join(dir, name))),
    );
    if (isProject) this.siteFolders ??= this.askPython();
    const install = await this.findInstall([
      ...((await this.siteFolders) ?? []),
      ...environments.flatMap(siteFoldersOf),
    ]);
    this.isOn = isProject || install !== undefined;
    if (this.isOn) await writeWhole(join(folder, 'sitecustomize.py'), hook(this.redirect.pairs));
    rmSync(join(folder, 'ran'), { force: true });
    return () =>
      existsSync(join(folder, 'ran')) && !MAY_SKIP_THE_HOOK.test(text) ? undefined : install;
  }

  environment(env: Environment): Environment {
    const path = [this.folder, env.PYTHONPATH].filter(Boolean).join(delimiter);
    return this.isOn ? { ...env, PYTHONPATH: path } : env;
  }

  private async askPython(): Promise<string[]> {
    const python = process.platform === 'win32' ? 'python' : 'python3';
    const options = {
      env: childEnvironment(),
      cwd: join(this.folder, '..'),
      timeout: 5000,
      windowsHide: true,
    };
    const printed = await promisify(execFile)(python, ['-c', PRINT_SITE_FOLDERS], options).catch(
      traced('Asking Python for its packages'),
    );
    return printed?.stdout.trim().split(/\r?\n/) ?? [];
  }

  private async findInstall(folders: string[]): Promise<string | undefined> {
    for (const folder of folders.filter((dir) => !this.checkout.has(dir) && existsSync(dir))) {
      for (const name of await readdir(folder).catch(traced(`Listing ${folder}`, []))) {
        const text = EDITABLE.test(name)
          ? await readFile(join(folder, name), 'utf8').catch(() => '')
          : '';
        if (this.redirect.forth.finds(text)) return name;
      }
    }
    return undefined;
  }
}
