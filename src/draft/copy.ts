import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Enclosure } from '../sandbox/site';
import { childEnvironment } from '../shell/environment';
import type { SiteRequest } from '../shell/site';
import type { Mirror } from './mirror';
import type { Layer, Stage, StagedCommand } from './stage';

const NOT_COVERED =
  'It runs on a copy of the workspace with the draft. The copy does not stop it from using the network, or from changing files elsewhere, the real ones included.';

/** For systems without an overlay: commands run in a scratch copy, and in a sandbox if given one. */
export function copyStage(
  mirror: Mirror,
  enclosure: Enclosure | undefined,
  sandboxProblem = '',
): Stage {
  const { dir: cwd, redirect } = mirror;
  return {
    isolation: enclosure ? 'sandbox' : 'copy',
    caveat: enclosure
      ? 'It runs in the sandbox, on a copy of the workspace with the draft.'
      : `${NOT_COVERED} ${sandboxProblem}`.trim(),
    async enter(layer: Layer, { argv, command, background }: SiteRequest): Promise<StagedCommand> {
      await mirror.sync(layer);
      if (enclosure) await mkdir(enclosure.temp, { recursive: true });
      const launch = enclosure
        ? enclosure.sandbox.wrap(argv, {
            ...enclosure,
            hidden: enclosure.hidden.flatMap((path) => [path, redirect.text(path)]),
            cwd,
            writable: [cwd],
            readOnly: [join(cwd, '.git')],
            network: false,
          })
        : { argv, cwd, env: childEnvironment() };
      const leak = redirect.mentionsRoot(command)
        ? 'the absolute path in the command'
        : [...redirect.leaks][0];
      return {
        launch: { ...launch, env: redirect.environment(launch.env) },
        unverified: leak && `It may have used the real files, through ${leak}.`,
        collect: async () => (background ? new Map() : mirror.collect()),
      };
    },
  };
}
