import assert from 'node:assert/strict';
import { chmodSync, readlinkSync, renameSync, symlinkSync, truncateSync } from 'node:fs';
import iconv from 'iconv-lite';
import { testEditCases } from '../support/edit-cases';
import { useRigs } from '../support/rig';
import { isWindows, Scratch } from '../support/scratch';
import { call, edit, read, write } from '../support/scripted-server';

const TEN = 'l1\nl2\nl3\nl4\nl5\nl6\nl7\nl8\nl9\nl10\n';

describe('edits on disk', () => {
  const startRig = useRigs();
  testEditCases(startRig);

  it('reads legacy encodings, and writes new text in them', async () => {
    const samples = {
      gbk: ['这是一个中文注释，请不要改动它', '新的'],
      shiftjis: ['これは日本語のコメントです。表示', '新しい'],
      win1251: ['Это комментарий на русском языке', 'русском'],
    };
    for (const [encoding, [comment, word]] of Object.entries(samples)) {
      const rig = await startRig({ a: iconv.encode(`# ${comment}\nx\n`, encoding) });
      const [shown] = await rig.play(read('a'), edit('a', 'x', word));
      assert.equal(shown.replace(/\n.*1251.* a guess.*/, ''), `1\t# ${comment}\n2\tx`);
      assert.deepEqual(rig.project.bytes('a'), iconv.encode(`# ${comment}\n${word}\n`, encoding));
    }
  });

  it("follows the user's encoding, and refuses by name what it cannot hold", async () => {
    const rig = await startRig({ a: Buffer.from('d6d00a', 'hex') }, { encoding: 'gbk' });
    const results = await rig.play(read('a'), edit('a', '中', '😀'));
    assert.equal(results[0], '1\t中');
    assert.match(results[1], /\(gbk\) cannot hold "😀" \(U\+1F600\)/);
  });

  it('write_file keeps the BOM, the endings and the end of the file, and says that it replaces', async () => {
    const rig = await startRig({ a: '\ufeffa\r\nb\nc' });
    await rig.play(read('a'), write('a', '\ufeffa\nnew\nb\nC\n'));
    assert.equal(rig.project.text('a'), '\ufeffa\r\nnew\r\nb\nC');
    assert.deepEqual(rig.events('proposal')[0].files[0].notes, ['replaces the whole file']);
  });

  it('refuses binaries, broken notebooks, omitted code and files over the limit', async () => {
    const notebook = '{"cells":[{"cell_type":"code","source":["x = 1"]}]}';
    const rig = await startRig({
      'a.png': 'PNG\0',
      'n.ipynb': notebook,
      'c.js': 'code();\n'.repeat(200),
      big: '',
    });
    truncateSync(rig.project.path('big'), 11 * 1024 * 1024);
    const results = await rig.play(
      write('a.png', 'x'),
      read('big'),
      read('n.ipynb'),
      write('n.ipynb', notebook.replace('x = 1', 'x = "one"')),
      read('c.js'),
      write('c.js', 'fresh();\n// ... rest of the code unchanged\n'),
    );
    assert.match(results[0], /binary/);
    assert.match(results[1], /10 MB limit/);
    assert.match(results[3], /invalid notebook/);
    assert.match(results[5], /would replace real code/);
    assert.deepEqual(rig.reviews, []);
  });

  it('flags a file that shrinks a lot', async () => {
    const rig = await startRig({ a: 'code();\n'.repeat(200) });
    await rig.play(read('a'), write('a', 'fresh();\n'));
    assert.deepEqual(rig.reviews[0].warnings, ['a shrinks from 200 lines to 1.']);
  });

  it('tells the model what landed, what was rejected and why', async () => {
    const rig = await startRig({ a: TEN });
    rig.onReview = (review) => {
      review.decide('accepted', { path: 'a', hunk: 0 });
      return 'keep nine';
    };
    const [, report] = await rig.play(
      read('a'),
      write('a', TEN.replace('l2', 'two').replace('l9', 'nine')),
    );
    assert.equal(rig.project.text('a'), TEN.replace('l2', 'two'));
    assert.match(
      report,
      /^Applied:[\s\S]*\+two[\s\S]*rejected these parts[\s\S]*\+nine[\s\S]*keep nine$/,
    );
  });

  it("writes the user's rewrite in the file's style, and shows it to the model", async () => {
    const rig = await startRig({ a: 'a\r\nb\n' });
    rig.onReview = (review) => {
      review.rewrite('a', 'mine\nb\n');
      review.decideRest('accepted');
    };
    const [, report] = await rig.play(read('a'), edit('a', 'a', 'A'));
    assert.equal(rig.project.text('a'), 'mine\r\nb\n');
    assert.match(report, /rewrote[\s\S]*\+mine/);
  });

  it('merges what the user changed meanwhile, or writes nothing if it is the same lines', async () => {
    const rig = await startRig({ a: TEN });
    const meanwhile = (path, text) => (review) => {
      rig.project.write(path, text);
      review.decideRest('accepted');
    };
    rig.onReview = meanwhile('a', `mine\n${TEN}`);
    await rig.play(read('a'), edit('a', 'l5', 'five'));
    assert.equal(rig.project.text('a'), `mine\n${TEN.replace('l5', 'five')}`);

    rig.onReview = meanwhile('a', TEN.replace('l7', 'mine'));
    assert.match(
      (await rig.play(edit('a', 'l7', 'seven')))[0],
      /Nothing was written: the same lines of a/,
    );
    assert.equal(rig.project.text('a'), TEN.replace('l7', 'mine'));

    rig.onReview = meanwhile('new', 'mine');
    await rig.play(write('new', 'theirs'));
    assert.equal(rig.project.text('new'), 'mine');
  });

  it('deletes and moves through review, and decides a move as one', async () => {
    const rig = await startRig({ 'old/a.bin': 'x\0', b: 'b\n', c: 'c\n' });
    await rig.play(
      call('move_file', { from: 'old/a.bin', to: 'new/a.bin' }),
      call('delete_file', { path: 'b' }),
    );
    assert.deepEqual(Object.keys(rig.project.snapshot()), ['c', 'new', 'new/a.bin']);
    rig.onReview = (review) => {
      review.decide('rejected', { path: 'd' });
      review.decideRest('accepted');
    };
    const results = await rig.play(
      call('move_file', { from: 'c', to: 'd' }),
      call('move_file', { from: 'c', to: 'new/a.bin' }),
    );
    assert.equal(rig.project.text('c'), 'c\n');
    assert.match(results[1], /exists already/);
  });

  it('auto-accepts edits, which still show as diffs', async () => {
    const rig = await startRig();
    rig.chat.emit({ type: 'grant', edits: true });
    await rig.play(write('a', 'x\n'));
    assert.deepEqual(
      [rig.reviews, rig.project.text('a'), rig.events('proposal')[0].files[0].added],
      [[], 'x\n', 1],
    );
  });

  it('refuses a read-only file', async () => {
    const rig = await startRig({ a: 'x' });
    chmodSync(rig.project.path('a'), 0o444);
    assert.match((await rig.play(read('a'), edit('a', 'x', 'y')))[1], /a is read-only/);
    assert.equal(rig.project.text('a'), 'x');
  });

  it('puts everything back when a write fails halfway', async () => {
    const rig = await startRig({ a: 'precious', blocker: '' });
    const before = rig.project.snapshot();
    assert.match(
      (await rig.play(call('move_file', { from: 'a', to: 'blocker/a' })))[0],
      /old content is in place/,
    );
    assert.deepEqual(rig.project.snapshot(), before);
  });

  (isWindows ? describe.skip : describe)('with links', () => {
    it('edits through a link and keeps it, and deletes only the link', async () => {
      const rig = await startRig({ real: 'x\n' });
      symlinkSync('real', rig.project.path('link'));
      await rig.play(read('link'), edit('link', 'x', 'y'));
      assert.deepEqual(
        [readlinkSync(rig.project.path('link')), rig.project.text('real')],
        ['real', 'y\n'],
      );
      await rig.play(call('delete_file', { path: 'link' }));
      assert.deepEqual(Object.keys(rig.project.snapshot()), ['real']);
    });

    it('does not follow a folder that became a link during review', async () => {
      const [rig, outside] = [await startRig({ 'dir/keep': '' }), new Scratch()];
      rig.onReview = (review) => {
        renameSync(rig.project.path('dir'), rig.project.path('was'));
        symlinkSync(outside.dir, rig.project.path('dir'));
        review.decideRest('accepted');
      };
      assert.match((await rig.play(write('dir/new', 'x')))[0], /has become a link/);
      assert.deepEqual(outside.snapshot(), {});
    });
  });
});
