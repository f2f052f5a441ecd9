import { DEFAULT_SETTINGS } from '../../src/host/host';
import { SecretFiles } from '../../src/host/secret-files';
import { Boundary } from '../../src/policy/boundary';
import { judgeCommand } from '../../src/policy/commands/judge';
import { DiskWorkspace } from '../../src/workspace/disk-workspace';
import { Scratch } from './scratch';

const own = new Scratch();

/** The ruling on a command in a project. Nothing is run. */
export async function judgeIn(
  project,
  text,
  { dialect = 'posix', isolation = 'none', ...policy } = {},
) {
  const workspace = new DiskWorkspace(project.dir);
  const boundary = await Boundary.load(workspace, true);
  const { hidesOnDisk, namesHidden } = boundary;
  const secrets = new SecretFiles({ workspace, home: own.dir });
  const findHidden = () => secrets.find(boundary);
  return judgeCommand(
    { text, network: false },
    {
      policy: { ...DEFAULT_SETTINGS, ...policy },
      dialect,
      isolation,
      holdsDraft: isolation === 'contained' || isolation === 'copy',
      caveat: '',
      isSecret: namesHidden,
      cwd: project.dir,
      disk: {
        roots: [project.dir],
        scratchpad: own.path('scratchpad'),
        hides: hidesOnDisk,
        findHidden,
        findHiddenInGit: (top) => secrets.findInGit(top, boundary),
        holdsCredentials: secrets.holdsCredentials,
      },
    },
  );
}
