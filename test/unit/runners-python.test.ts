import assert from 'node:assert/strict';
import { pythonSample } from '../support/python-samples';
import { useRigs } from '../support/rig';
import { checked, projectOf, runnerContract } from '../support/runner-contract';
import { isWindows } from '../support/scratch';

const PYTHON = '.venv/bin/python';
const MANAGE = `import sys
from django.conf import settings
from django.core.management import execute_from_command_line
settings.configure(SECRET_KEY='sample')
execute_from_command_line(sys.argv)
`;

const PYTEST = pythonSample(`${PYTHON} -m pytest`);
runnerContract('pytest', { ...PYTEST, failure: ['T::test_adds', 'test_a.py:3', /-1 != 5/] });
// Where pytest is installed, it is offered for these tests too.
runnerContract('unittest', { ...pythonSample(`${PYTHON} -m unittest`), found: PYTEST.command });
runnerContract(
  'Django',
  pythonSample(`${PYTHON} manage.py test`, { 'manage.py': MANAGE }, 'django.test.SimpleTestCase'),
);

(isWindows ? describe.skip : describe)('a runner of Python', () => {
  const rigs = useRigs();
  const run = async (changes, command) =>
    checked(await rigs(projectOf({ ...PYTEST.files, ...changes }), { checks: [command] }));

  for (const [what, command] of Object.entries({
    'a script of its own': `${PYTHON} run.py`,
    'workers of its own': `${PYTHON} -m pytest -n 2`,
    'a PYTHONPATH that loses the plug-in': `PYTHONPATH=. ${PYTHON} -m pytest`,
    'a PYTHONPATH that loses the hook': `PYTHONPATH=. ${PYTHON} -m unittest`,
  })) {
    it(`reports with ${what}`, async () => {
      const script = "import unittest\nunittest.main(None, argv=['', 'discover'])\n";
      const { counts, output } = await run(
        { ...PYTEST.broken, 'run.py': script },
        `${command} || true`,
      );
      assert.deepEqual(counts, [2, 1, 1], output);
    });
  }

  it('is not counted when a test starts it as a sample', async () => {
    const starts = `import subprocess, sys, pytest
def test_starts():
    assert subprocess.run([sys.executable, '-m', 'pytest', 'test_a.py']).returncode == 1
    assert pytest.main(['test_a.py']) == 1
`;
    const { counts } = await run(
      { ...PYTEST.broken, 'test_b.py': starts },
      `${PYTEST.command} test_b.py`,
    );
    assert.deepEqual(counts, [1, 0, 0]);
  });

  it("still runs the project's own sitecustomize", async () => {
    const files = { 'site/sitecustomize.py': "print('customised')\n" };
    process.env.PYTHONPATH = 'site';
    const { output, counts } = await run(files, `${PYTHON} -m unittest`).finally(
      () => delete process.env.PYTHONPATH,
    );
    assert.deepEqual([/^customised$/m.test(output), counts], [true, [3, 0, 1]]);
  });

  it('does not pass on console text that was cut', async () => {
    const { status, reason } = await run({}, `seq 1500000; PYTHONPATH=. ${PYTHON} -m unittest`);
    assert.match(`${status}: ${reason}`, /^unverified: Its runner did not report to the end/);
  });
});
