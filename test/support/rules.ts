import { HiddenFiles } from '../../src/exec/hidden-files';
import { Boundary } from '../../src/policy/boundary';
import { judgeCommand } from '../../src/policy/commands/judge';
import { DEFAULT_SETTINGS } from '../../src/session/host';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { Scratch } from './scratch';

const own = new Scratch();

/** The ruling on a command in a project. Nothing is run. */
export async function judgeIn(
  project,
  text,
  { dialect = 'posix', isolation = 'none', ...policy } = {},
) {
  const { patterns, hidesOnDisk, namesHidden } = await Boundary.load(
    new DiskWorkspace(project.dir),
    true,
  );
  const findHidden = () =>
    new HiddenFiles(own.path('cache')).find(
      [project.dir],
      [...patterns.values()].flat(),
      hidesOnDisk,
    );
  return judgeCommand(
    { text, network: false },
    {
      policy: { ...DEFAULT_SETTINGS, ...policy },
      dialect,
      isolation,
      caveat: '',
      isSecret: namesHidden,
      cwd: project.dir,
      disk: {
        roots: [project.dir],
        scratchpad: own.path('scratchpad'),
        hides: hidesOnDisk,
        findHidden,
      },
    },
  );
}
