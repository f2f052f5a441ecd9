import { existsSync, rmSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import { childEnvironment, type Environment } from '../../util/environment';
import { runProgram } from '../../util/run-program';
import { writeWhole } from '../../util/stored';
import { traced } from '../../util/trace';
import { namesIn } from '../../workspace/list-tree';
import type { Checkout } from '../checkout';
import { pythonEnvironments } from '../venvs';
import type { Redirect } from './redirect';

const EDITABLE = /\.(pth|egg-link)$|^_+editable.*\.py$/;
const MAY_SKIP_THE_HOOK = /PYTHONPATH\s*=|python[\w.]*\s+-\w*[IES]/;
const PRINT_SITE_FOLDERS =
  'import site; print("\\n".join(site.getsitepackages() + [site.getusersitepackages()]))';

/**
 * Python runs this hook at its start, after the editable installs have said where the project is.
 */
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

    def watch(event, args):
        if event == "subprocess.Popen":
            path = (os.environ if args[3] is None else args[3]).get("PYTHONPATH", "")
            if here not in str(path) or " -I " in " ".join(map(str, args[1] or [])):
                open(os.path.join(here, "lost"), "w").close()

    getattr(sys, "addaudithook", bool)(watch)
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
  const versions = namesIn(lib);
  return [join(environment, 'Lib'), ...versions.map((name) => join(lib, name))].map((dir) =>
    join(dir, 'site-packages'),
  );
}

/** The steps to take once a command has ended. */
interface PythonRun {
  /** Returns the install through which the command may have used the real files. */
  installUsed(): string | undefined;
  /**
   * Points editable installs back at the real files, and returns notices. After `pip install -e .`,
   * the user's own Python would otherwise import the draft.
   */
  pointBack(): Promise<string[]>;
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

  async prepare(text: string): Promise<PythonRun> {
    const { checkout, folder } = this;
    const environments = pythonEnvironments(checkout, text);
    const isProject = [checkout.dir, ...checkout.workTrees].some((dir) =>
      ['pyproject.toml', 'setup.py'].some((name) => existsSync(join(dir, name))),
    );
    if (isProject) this.siteFolders ??= this.askPython();
    const folders = [...((await this.siteFolders) ?? []), ...environments.flatMap(siteFoldersOf)];
    const [install] = [...(await this.editablesIn(folders))].flatMap(([file, bytes]) =>
      this.redirect.forth.finds(bytes.toString()) ? basename(file) : [],
    );
    this.isOn = isProject || install !== undefined;
    if (this.isOn) await writeWhole(join(folder, 'sitecustomize.py'), hook(this.redirect.pairs));
    const [ran, lost] = [join(folder, 'ran'), join(folder, 'lost')];
    for (const mark of [ran, lost]) rmSync(mark, { force: true });
    return {
      installUsed: () =>
        existsSync(ran) && !existsSync(lost) && !MAY_SKIP_THE_HOOK.test(text) ? undefined : install,
      pointBack: () => this.pointBack(folders),
    };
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
    };
    const printed = await runProgram([python, '-c', PRINT_SITE_FOLDERS], options).catch(
      traced('Asking Python for its packages'),
    );
    return printed?.toString().trim().split(/\r?\n/) ?? [];
  }

  private async pointBack(folders: string[]): Promise<string[]> {
    const notices: string[] = [];
    for (const [file, bytes] of await this.editablesIn(folders)) {
      const state = this.redirect.back({ kind: 'file', bytes });
      if (state.kind !== 'file' || state.bytes === bytes) continue;
      await writeFile(file, state.bytes);
      notices.push(
        `That install went into an environment outside the draft. ${file} now names your real files.`,
      );
    }
    return notices;
  }

  private async editablesIn(folders: string[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    for (const folder of folders.filter((dir) => !this.checkout.has(dir) && existsSync(dir))) {
      for (const name of await readdir(folder).catch(traced(`Listing ${folder}`, []))) {
        const bytes =
          EDITABLE.test(name) &&
          (await readFile(join(folder, name)).catch(traced(`Reading ${name}`)));
        if (bytes) found.set(join(folder, name), bytes);
      }
    }
    return found;
  }
}
