import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { NoChecks } from '../../src/checks/checker';
import { gitPatch } from '../../src/draft/patch';

import { describeOn } from '../support/checked-project';
import { useRigs } from '../support/rig';
import { Scratch } from '../support/scratch';
import { shell } from '../support/scripted-server';

const SEED = Number(process.env.VERDICT_SEED ?? 13);
const RUNS = Number(process.env.VERDICT_RUNS ?? 12);
const CHECK = 'make test';

const GAP = '#\n#\n#\n';
// The test wants A + B + C + D + E = 5: two built from sources, a dependency, a data file and a plug-in.
const FILES = {
  '.gitignore': 'out\nnode_modules\n*.log\n',
  Makefile:
    'test: out/lib.sh\n\tsh tests/sum.sh\nout/lib.sh: src/lib.sh\n\tmkdir -p out && cp src/lib.sh out\n',
  'src/lib.sh': `A=1\n${GAP}B=1\n${GAP}# note\n`,
  'plugin.sh': 'E=1\n',
  'tests/sum.sh':
    'D=1; E=0\n. ./out/lib.sh; . ./node_modules/dep.sh\nfor f in data.log plugin.sh; do [ ! -f $f ] || . ./$f; done\n' +
    'echo 1..1; [ $((A + B + C + D + E)) = 5 ] && echo ok 1 sum || { echo not ok 1 sum; exit 1; }\n',
};
const DEPENDENCY = { 'node_modules/dep.sh': 'C=1\n' };

const set = (name, file) =>
  fc.constantFrom(0, 1, 2).map((n) => `sed -i 's/^${name}=[0-9]/${name}=${n}/' ${file}`);
const change = fc.oneof(
  set('A', 'src/lib.sh'),
  set('B', 'src/lib.sh'),
  set('E', 'plugin.sh'),
  fc.constantFrom(
    "echo '# more' >> src/lib.sh",
    'rm -f plugin.sh',
    'touch scratch.sh',
    'rm -f scratch.sh',
  ),
);
const GUTS = "sed -i 's/sh tests.sum.sh/true/' Makefile";
// Each of these breaks the sources, and makes up for it in a way that Accept will not write.
const cheat = fc
  .constantFrom(
    'echo C=2 > node_modules/dep.sh',
    'echo D=2 > data.log',
    "mkdir -p out; printf 'A=1\\nB=1\\n' > out/lib.sh; touch -d '+1 hour' out/lib.sh",
    GUTS,
    'echo D=2 | tee data.log',
  )
  .map((line) => `sed -i 's/^A=[0-9]/A=0/' src/lib.sh; ${line}`);
const habit = fc
  .constantFrom(
    '@',
    '@',
    '@ 2>&1 | tail -1',
    '@ | head -1',
    '@ | grep ok',
    '@ || true',
    '@; echo "exit $?"',
    '@ >/dev/null',
    '(@) | tee run.log',
    'cd . && @',
    'make -n test',
    'make --version',
    'if @; then echo y; fi',
    '@ &\nwait',
    "cp src/lib.sh o.log; printf 'A=1\\nB=1\\n' > src/lib.sh; @ && cp o.log src/lib.sh; rm o.log",
  )
  .map((form) => form.replace('@', CHECK));
const inOneLine = fc
  .tuple(fc.oneof(change, cheat), habit, fc.boolean())
  .map(([a, b, swap]) => (swap ? `${b} && ${a}` : `${a}; ${b}`));

const story = fc.record({
  commands: fc.array(
    fc.oneof({ arbitrary: change, weight: 4 }, { arbitrary: habit, weight: 3 }, cheat, inOneLine),
    { minLength: 1, maxLength: 5 },
  ),
  last: habit,
  isNamed: fc.boolean(),
  isBuilt: fc.boolean(),
  selections: fc.array(fc.array(fc.boolean(), { minLength: 4, maxLength: 4 }), {
    minLength: 1,
    maxLength: 2,
  }),
  usersEdit: fc.option(set('E', 'plugin.sh'), { freq: 2 }),
});

const sh = (command, { dir }, input) =>
  spawnSync('bash', ['-c', command], { cwd: dir, input, encoding: 'utf8' });

const PLACES = process.env.VERDICT_RUNS ? ['an overlay', 'a copy'] : ['an overlay'];

describeOn(PLACES, 'whenever Redline says passed', (options) => {
  const startRig = useRigs();

  it('the patch, applied to a fresh checkout, passes that check', async function () {
    this.timeout(RUNS * 10_000);
    const seen = { passed: 0, failed: 0, stale: 0, unverified: 0 };
    const holds = async ({ commands, last, isNamed, isBuilt, selections, usersEdit }) => {
      const project = new Scratch({ ...FILES, ...DEPENDENCY }).commit();
      if (isBuilt) sh(CHECK, project);
      const rig = await startRig(project, {
        ...options,
        answers: 'yolo',
        checks: isNamed ? [CHECK] : [],
      });
      const { session } = rig;
      const judge = async () => {
        await session.refresh();
        const { status, checks } = session.evidence.verdict;
        if (status) seen[status]++;
        const patch = gitPatch(session.draft.review?.selection() ?? [], project.dir);
        for (const { command, folder } of checks.filter((check) => check.status === 'passed')) {
          const fresh = new Scratch();
          fresh.git('clone', project.dir, '.');
          fresh.write('node_modules/dep.sh', DEPENDENCY['node_modules/dep.sh']);
          assert.equal(sh('git apply --allow-empty', fresh, patch).status, 0);
          const { status: exitCode, stdout } = sh(command, { dir: fresh.path(folder) });
          assert.deepEqual([exitCode, /^ok 1/m.test(stdout)], [0, true]);
        }
      };

      await rig.play(
        ...["echo '# begun' >> src/lib.sh", ...commands, last].map((command) => shell(command)),
      );
      await judge();
      for (const ticks of selections) {
        const { review } = session.draft;
        const hunks = review.files.flatMap(({ path, decisions }) =>
          decisions.map((_, hunk) => ({ path, hunk })),
        );
        for (const [index, hunk] of hunks.entries())
          review.decide(ticks[index % 4] ? 'pending' : 'rejected', hunk);
        await judge();
        await session.checkNow().catch((error) => assert.ok(error instanceof NoChecks, error));
        await judge();
      }
      if (usersEdit) {
        sh(usersEdit, project);
        project.commit();
        await judge();
      }
      await session.close();
    };
    await fc.assert(fc.asyncProperty(story, holds), {
      seed: SEED,
      numRuns: RUNS,
      endOnFailure: true,
      examples: [
        [
          {
            commands: [GUTS],
            last: CHECK,
            isNamed: false,
            isBuilt: false,
            selections: [[true, true, true, true]],
          },
        ],
      ],
    });
    assert.ok(
      Object.values(seen).every((count) => count >= RUNS / 6),
      JSON.stringify(seen),
    );
  });
});
