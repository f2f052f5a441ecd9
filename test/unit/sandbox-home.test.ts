import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { bubblewrap } from '../../src/exec/sandbox/bubblewrap';
import { findProgram } from '../../src/util/find-program';

import { useRigs } from '../support/rig';
import { needsSandbox, useEnvironment } from '../support/sandbox';
import { Scratch } from '../support/scratch';
import { shell, write } from '../support/scripted-server';

const script = (line) => `#!/bin/sh\n${line}\n`;
const FILES = {
  'notes.txt': 'PRIVATE',
  '.bashrc': 'PRIVATE',
  '.local/share/app/state': 'PRIVATE',
  '.local/lib/library': 'user-library',
  '.manager/shims/managed': script('exec "$HOME/.manager/versions/1/run"'),
  '.manager/versions/1/run': script('echo managed-ran'),
  '.versions/2/bin/linked': script('cat "$(dirname "$(readlink -f "$0")")/../lib/data"'),
  '.versions/2/lib/data': 'linked-ran',
  '.versions/2/.env': 'PRIVATE',
  '.cloud/bin/cloud': script('echo cloud-ran'),
  '.cloud/config.yml': 'PRIVATE',
  'project/.git/HEAD': '',
  'project/bin/task': script('true'),
  'project/lib/a': '',
  'project/notes': 'PRIVATE',
  '.local/bin/go': script('true'),
  '.local/bin/uv': script('true'),
  '.local/bin/gradle': script('true'),
  '.npmrc': 'registry=https://example.com/\n//example.com/:_authToken=PRIVATE\n',
  '.gitconfig':
    '[include]\npath = ~/.gitconfig-work\n[url "https://me:PRIVATE@example.com/"]\ninsteadOf = x\n',
  '.gitconfig-work': '[user]\nname = At Work\n',
  '.gradle/gradle.properties': 'org.gradle.parallel=true\nrepoPassword=PRIVATE\n',
  '.gradle/daemon/1/daemon.log': 'PRIVATE',
  '.gradle/caches/old': 'old',
  '.gradle/wrapper/dists/gradle-9-bin/hash/gradle-9/bin/gradle': 'unpacked',
  '.cache/uv/old': 'old',
  '.cache/go-build/old': 'old',
  'go/pkg/mod/old': 'old',
  'sibling/package.json': '{}',
  'sibling/.env': 'PRIVATE',
};
const CACHES = '"$UV_CACHE_DIR" "$GOCACHE" "$GOMODCACHE" "$GRADLE_USER_HOME/caches"';
const withoutOverlay = {
  sandbox: async () => ({ sandbox: bubblewrap(findProgram('bwrap'), false) }),
};

describe('the home folder in the sandbox', () => {
  needsSandbox({ overlay: true });
  const startRig = useRigs();
  let home;
  before(() => {
    // Not under /tmp, which the sandbox replaces as a whole.
    home = new Scratch(FILES, mkdtempSync(join(homedir(), '.redline-test-')));
    for (const [path, text] of Object.entries(FILES))
      if (text.startsWith('#!')) chmodSync(home.path(path), 0o755);
    symlinkSync('.versions/2', home.path('.current'));
    symlinkSync(home.path('.current/bin/linked'), home.path('.local/bin/linked'));
  });
  after(() => rmSync(home.dir, { recursive: true }));
  useEnvironment(() => {
    const own = ['.manager/shims', '.local/bin', '.cloud/bin', 'project/bin', ''].map((dir) =>
      home.path(dir),
    );
    for (const name of Object.keys(process.env))
      if (/^(XDG_|GO|UV_|GRADLE_|npm_config_|GIT_CONFIG)/i.test(name)) delete process.env[name];
    return { HOME: home.dir, PATH: [...own, process.env.PATH].join(delimiter) };
  });

  for (const [route, options, isLayered] of [
    ['an overlay', { reviewMode: 'draft' }, true],
    ['a copy with an older bubblewrap', { reviewMode: 'draft', host: withoutOverlay }, false],
    ['the real files', { mode: 'restricted', answers: 'yolo' }, true],
  ]) {
    it(`has the toolchains and their settings, and nothing else, on ${route}`, async () => {
      const rig = await startRig({}, options);
      mkdirSync(rig.project.path('node_modules'));
      symlinkSync(home.path('sibling'), rig.project.path('node_modules/sibling'));
      symlinkSync(home.path('project'), rig.project.path('planted'));
      const [tools, leaked] = await rig.play(
        shell(
          'managed; linked; cloud; cat ~/.local/lib/library ~/.npmrc $GRADLE_USER_HOME/gradle.properties node_modules/sibling/package.json; git config user.name',
        ),
        shell('grep -Rl PRIVATE ~ $GRADLE_USER_HOME planted/ 2>/dev/null; echo searched'),
      );
      assert.equal(
        tools,
        'managed-ran\nlinked-rancloud-ran\nuser-libraryregistry=https://example.com/\norg.gradle.parallel=true\n{}At Work\nExit code: 0',
      );
      assert.equal(leaked, 'searched\nExit code: 0');
    });

    it(`has caches that last, and leaves the user's own alone, on ${route}`, async () => {
      const [rig, before] = [await startRig({}, options), home.snapshot()];
      const results = await rig.play(
        shell(
          `for d in ${CACHES}; do mkdir -p "$d"; cat "$d/old" 2>/dev/null; echo new > "$d/old"; done`,
        ),
        shell(
          `for d in ${CACHES}; do cat "$d/old"; done; cat $GRADLE_USER_HOME/wrapper/dists/*/*/*/bin/gradle`,
        ),
      );
      assert.deepEqual(results, [
        `${isLayered ? 'oldoldoldold\n' : ''}Exit code: 0`,
        'new\nnew\nnew\nnew\nunpacked\nExit code: 0',
      ]);
      assert.deepEqual(home.snapshot(), before);
    });
  }

  it("drops a draft's caches with the draft, and keeps them from its checks", async () => {
    const rig = await startRig({}, { reviewMode: 'draft', checks: ['grep -x old "$GOCACHE/old"'] });
    await rig.play(shell('echo new > "$GOCACHE/old"'), write('a', 'a'));
    assert.equal(rig.chat.ledger.turn.verdict.status, 'passed');
    rig.session.draft.review.conclude(true);
    await rig.session.draftWork.settle();
    assert.deepEqual(await rig.play(shell('cat "$GOCACHE/old"')), ['old\nExit code: 0']);
  });

  it('is named as the cause when a check needs a file in it', async () => {
    const rig = await startRig({}, { reviewMode: 'draft', checks: ['cat ~/notes.txt'] });
    await rig.play(write('a', 'a'));
    const [{ status, reason }] = rig.chat.ledger.turn.verdict.checks;
    assert.deepEqual(
      [status, reason.includes(`not ${home.path('notes.txt')}`)],
      ['unverified', true],
    );
  });

  it("keeps programs' own folders out of sight where the project is the home folder", async () => {
    const rig = await startRig(new Scratch({}, home.dir), { mode: 'restricted', answers: 'yolo' });
    const [seen] = await rig.play(
      shell('managed; grep -l PRIVATE notes.txt .bashrc .npmrc .cloud/* 2>/dev/null'),
    );
    assert.match(seen, /^managed-ran\nnotes.txt\nExit/);
  });
});
