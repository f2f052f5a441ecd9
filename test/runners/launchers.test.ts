import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { cache } from '../../scripts/lib/system.mjs';
import { testOf, withScripts } from '../support/checked-project';
import { pythonSample } from '../support/python-samples';
import { useRigs } from '../support/rig';
import { checked, projectOf } from '../support/runner-contract';
import { useEnvironment } from '../support/sandbox';

describe('a runner behind a launcher', () => {
  const rigs = useRigs();
  const start = (project, command) => rigs(project, { checks: [command] });
  useEnvironment(() => ({ PATH: `${process.env.PATH}:${cache}/tox/bin`, UV_OFFLINE: '1' }));
  const { files, broken } = pythonSample('', { '.venv': undefined });

  it('reports through tox, which filters the environment', async () => {
    const tox = '[tox]\nno_package = true\n[testenv]\ncommands = - python -m unittest\n';
    const rig = await start(projectOf({ ...files, ...broken, 'tox.ini': tox }), 'tox -e py');
    const { status, counts, output } = await checked(rig);
    assert.deepEqual([status, counts], ['failed', [2, 1, 1]], output);
  });

  it('reports through uv', async () => {
    const manifest = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n';
    const project = projectOf({ ...files, 'pyproject.toml': manifest });
    execSync('uv sync', { cwd: project.dir, stdio: 'pipe' });
    const { status, counts, output } = await checked(
      await start(project, 'uv run python -m unittest'),
    );
    assert.deepEqual([status, counts], ['passed', [3, 0, 1]], output);
  });

  it('runs again behind Nx, whose cache knows nothing of a sibling', async () => {
    const project = projectOf({
      '.gitignore': 'node_modules\n.nx\n',
      node_modules: `->${join(cache, 'nx', 'node_modules')}`,
      'nx.json': '{ "targetDefaults": { "test": { "cache": true } } }',
      'package.json': withScripts({ test: 'nx run-many -t test -p a' }, { workspaces: ['p/*'] }),
      'p/a/package.json': withScripts({ test: 'node --test' }, { name: 'a' }),
      'p/a/a.test.js': testOf(
        'a',
        "assert.equal(require('fs').readFileSync('../b/n', 'utf8'), '1');",
      ),
      'p/b/package.json': withScripts({}, { name: 'b' }),
      'p/b/n': '1',
    });
    execSync('NX_DAEMON=false npm test', { cwd: project.commit().dir, stdio: 'pipe' });
    project.write('p/b/n', '2');
    const { status, counts, output } = await checked(await start(project, 'npm test'));
    assert.deepEqual([status, counts], ['failed', [0, 1, 0]], output);
  });
});
