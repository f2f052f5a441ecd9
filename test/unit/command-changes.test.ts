import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readdirSync, truncateSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Transcript } from '../../src/chat/transcript';
import { keepToQuotas } from '../../src/host/clean-up';
import { showRewind } from '../../src/session/rewind-plan';

import { Session } from '../../src/session/session';
import { tryLock } from '../../src/util/lock';
import { useRigs } from '../support/rig';
import { isWindows, Scratch } from '../support/scratch';
import { shell, write } from '../support/scripted-server';

(isWindows ? describe.skip : describe)('what a command changes in step review', () => {
  const startRig = useRigs();
  const sources = (project) =>
    Object.fromEntries(
      Object.entries(project.snapshot()).filter(([path]) => !/^(\.git$|\.git\/|build)/.test(path)),
    );
  const rewindAll = async ({ session, chat }) => {
    const { seq } = chat.events.find(({ type }) => type === 'user');
    await session.rewinds.to(seq, 'files', await session.rewinds.preview(seq));
  };

  for (const hasGit of [true, false]) {
    it(`is listed and rewound to the byte, ${hasGit ? 'with' : 'without'} git`, async () => {
      const project = new Scratch({
        '.gitignore': 'build\n',
        clean: 'a\r\n',
        dirty: 'a\n',
        'dir/gone': 'g',
        'run.sh': '',
      });
      chmodSync(project.path('dir/gone'), 0o600);
      if (hasGit) project.commit();
      project.write('dirty', 'mine\n');
      project.write('untracked', 'mine\n');
      const [rig, before] = [await startRig(project), sources(project)];
      const index = hasGit && project.bytes('.git/index');
      await rig.play(
        shell(
          'for f in clean dirty untracked; do echo x >> $f; done; rm -r dir; chmod +x run.sh; touch .gitignore new build',
        ),
        shell('echo again >> clean'),
      );
      assert.deepEqual(
        rig
          .events('changed')[0]
          .files.map(({ path }) => path)
          .sort(),
        ['clean', 'dir/gone', 'dirty', 'new', 'run.sh', 'untracked'],
      );
      await rewindAll(rig);
      assert.deepEqual([sources(project), hasGit && project.bytes('.git/index')], [before, index]);
    });
  }

  it('is right in a folder of a repository, after the command has committed, and leaves git alone', async () => {
    const repository = new Scratch({ 'sub/a': 'old\n' }).commit();
    const rig = await startRig(new Scratch({}, repository.path('sub')));
    await rig.play(
      shell('echo new > a; git -c user.name=a -c user.email=a@example.com commit -qam x'),
    );
    const head = repository.git('rev-parse', 'HEAD');
    await rig.session.rewinds.revert(rig.events('changed')[0].seq);
    assert.deepEqual(
      [repository.text('sub/a'), repository.git('rev-parse', 'HEAD')],
      ['old\n', head],
    );
  });

  for (const [command, leftOver] of [
    ['rm .gitignore', []],
    ['git add -f data/db', []],
    ['mv bin moved; ln -s moved bin', []],
    ['mv a x; mkdir a; mv x a/main', []],
    ['sort -ro a a; uniq a bin/b', []],
    ['echo x | tee -a crlf.txt', []],
    ['mv data shown', ['shown/db']],
    ['mv id.pem copy', []],
    ['mkdir -p empty/a; touch empty/a/b', []],
  ]) {
    it(`loses no file in taking back: ${command}`, async () => {
      const project = new Scratch({
        '.gitignore': 'data\n',
        '.gitattributes': '*.txt text\n',
        'crlf.txt': '1\r\n2\r\n',
        'data/db': 'mine',
        'id.pem': 'mine',
        'bin/b': 'b',
        a: '1\n2\n',
      });
      utimesSync(project.path('crlf.txt'), 1, 1);
      mkdirSync(project.path('empty'));
      const [rig, before] = [await startRig(project.commit()), sources(project)];
      await rig.play(shell(command));
      await rewindAll(rig);
      if (leftOver.length === 0) assert.deepEqual(sources(project), before);
      for (const path of leftOver) {
        assert.equal(project.text(path), 'mine');
        assert.match(
          (await rig.session.rewinds.warnings(0)).at(-1),
          new RegExp(`${path}.* cannot be`),
        );
      }
    });
  }

  it('is said to be unknown after a crash in mid-command', async () => {
    const rig = await startRig();
    rig.chat.onEvent.add(({ type }) => type === 'decision' && rig.chat.seal());
    await rig.play(shell('touch a'));
    rig.reopen();
    assert.match((await rig.session.rewinds.warnings(0)).join(), /cut short/);
  });

  it('leaves a file that the user saved meanwhile, unless they name it', async () => {
    const rig = await startRig(new Scratch({ a: '1\n', b: '1\n' }).commit());
    rig.host.workspace.savedSince = () => ['b'];
    await rig.play(shell('echo 2 | tee a > b'));
    assert.match((await rig.session.rewinds.warnings(0)).join(), /saved b while a command ran/);
    await rewindAll(rig);
    assert.deepEqual([rig.project.text('a'), rig.project.text('b')], ['1\n', '2\n']);
    await rig.session.rewinds.revert(rig.events('changed')[0].seq, ['b']);
    assert.equal(rig.project.text('b'), '1\n');
  });

  it('names what it cannot take back', async () => {
    const project = new Scratch({ '.gitattributes': '*.txt text\n', 'mixed.txt': 'a\r\nb\n' });
    utimesSync(project.path('mixed.txt'), 1, 1);
    project.commit();
    project.write('id.pem', 'the-secret');
    const rig = await startRig(project);
    await rig.play(
      shell(
        `node -e "for (const f of fs.readdirSync('.')) if (f[0] != '.') fs.appendFileSync(f, 'x')"`,
      ),
    );
    const [{ files, uncovered }] = rig.events('changed');
    assert.deepEqual([files.map(({ path }) => path), uncovered], [['id.pem'], ['mixed.txt']]);
  });

  const localFiles = () => {
    const project = new Scratch({ '.gitignore': '.env*\n*.local\n*.js\n', 'a.ts': 'a' }).commit();
    for (const [path, text] of Object.entries({
      '.env': 'MODE=mine\n',
      'settings.local': 'mine',
      'a.js': 'built',
    }))
      project.write(path, text);
    return project;
  };

  it('covers hidden and small ignored files, shows no hidden one, and leaves build output', async () => {
    const rig = await startRig(localFiles());
    await rig.play(shell('echo x | tee .env .env.new settings.local a.js'));
    const { files } = await showRewind(rig.session.host, await rig.session.rewinds.preview(0));
    assert.deepEqual(files.map(({ path, hunks }) => [path, hunks.length]).sort(), [
      ['.env', 0],
      ['.env.new', 0],
      ['settings.local', 1],
    ]);
    await rewindAll(rig);
    assert.deepEqual(
      ['.env', '.env.new', 'settings.local', 'a.js'].map((path) => rig.project.text(path)),
      ['MODE=mine\n', undefined, 'mine', 'x\n'],
    );
  });

  it('copies a file again if its copy has been damaged', async () => {
    const rig = await startRig(localFiles());
    await rig.play(shell('touch other'));
    for (const name of readdirSync(rig.home.path('originals')))
      truncateSync(rig.home.path(`originals/${name}`));
    await rig.play(shell('rm settings.local'));
    await rewindAll(rig);
    assert.equal(rig.project.text('settings.local'), 'mine');
  });

  const OVERWRITES = { notes: 'mine', 'script/test': 'echo gone > notes' };
  for (const [what, steps, options] of [
    ['a script with the name of a look', [shell('script/test')], {}],
    ['a job that ends at once', [shell('script/test', { background: true })], {}],
    ['a check that Redline runs', [write('b', 'b')], { checks: ['script/test'] }],
  ]) {
    it(`covers ${what}`, async () => {
      const rig = await startRig(OVERWRITES, options);
      chmodSync(rig.project.path('script/test'), 0o755);
      await rig.play(...steps);
      assert.equal(rig.project.text('notes'), 'gone\n');
      await rewindAll(rig);
      assert.equal(rig.project.text('notes'), 'mine');
    });
  }

  for (const [step, words] of [
    [shell('sleep 60', { background: true }), /in the background cannot be rewound: sleep 60/],
    [shell('seq 2001 | xargs touch'), /2,001 files, over the limit/],
  ]) {
    it(`says on its card, and before a rewind: ${words.source}`, async () => {
      const rig = await startRig();
      await rig.play(step);
      const card = new Transcript(rig.chat.events).items.find(({ kind }) => kind === 'tool');
      assert.match(card.changed.beyondRewind, words);
      assert.match((await rig.session.rewinds.warnings(0)).join(), words);
    });
  }

  it('leaves an empty folder that an edit has filled', async () => {
    const rig = await startRig();
    mkdirSync(rig.project.path('empty'));
    await rig.play(write('empty/new/a', 'a'));
    await rewindAll(rig);
    assert.deepEqual(rig.project.snapshot(), { empty: 'folder' });
  });
});

describe('clean-up', () => {
  const startRig = useRigs();
  const NO_ROOM = { checkpoints: 1e9, chats: 0, scratch: 0, copies: 0, originals: 0 };

  it('never removes an undecided draft, a recent chat, or what a session is using', async () => {
    const rig = await startRig({}, { reviewMode: 'draft' });
    const folders = {};
    for (const name of ['drafted', 'old', 'recent', 'inUse']) {
      rig.newChat();
      await rig.play(...(name === 'drafted' ? [write('a', 'A')] : []), shell('node -e 0'));
      folders[name] = rig.chat.folder;
      if (name !== 'inUse') await rig.session.close();
      if (name !== 'recent') utimesSync(join(rig.chat.folder, 'log.jsonl'), 1, 1);
    }
    const has = (name, part) => existsSync(join(folders[name], part));
    assert.ok(has('drafted', 'draft/scratch') && has('recent', 'output'));
    assert.equal(await keepToQuotas(rig.home.dir, NO_ROOM), 1);
    assert.deepEqual(
      [
        has('old', ''),
        has('drafted', 'draft/scratch'),
        has('recent', 'output'),
        has('recent', 'log.jsonl'),
        has('inUse', 'draft/scratch'),
      ],
      [false, false, false, true, true],
    );
    rig.session = new Session(rig.host, rig.store.open(basename(folders.drafted)));
    assert.match((await rig.play(shell(`node -p "fs.readFileSync('a', 'utf8')"`)))[0], /^A/);
  });

  it("removes an interrupted batch's checkout, but not its draft or a running batch's", async () => {
    const parts = ['old/t/checkout/a', 'old/t/chat/draft/draft.jsonl', 'live/t/checkout/a'];
    const home = new Scratch(Object.fromEntries(parts.map((part) => [`batches/${part}`, 'x'])));
    const release = tryLock(home.path('batches/live.lock'));
    await keepToQuotas(home.dir, NO_ROOM).finally(release);
    assert.deepEqual(
      parts.map((part) => home.has(`batches/${part}`)),
      [false, true, true],
    );
  });

  it('removes nothing within its quotas, and copies never push out a checkpoint', async () => {
    const rig = await startRig();
    await rig.play(write('a', 'A'), shell(`node -e "fs.writeFileSync('b', '')"`));
    await rig.session.close();
    await keepToQuotas(rig.home.dir, { ...NO_ROOM, chats: 1e9 });
    assert.deepEqual(
      [rig.home.snapshot('originals'), existsSync(join(rig.chat.folder, 'output'))],
      [{}, true],
    );
    assert.equal((await rig.session.rewinds.preview(0)).length, 2);
  });
});
