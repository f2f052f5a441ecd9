import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { submit } from '../../src/session/slash';
import { useRigs } from '../support/rig';
import { isWindows, Scratch, until } from '../support/scratch';
import { call, edit, read, refuse, say, write } from '../support/scripted-server';

const systemOf = (rig) => rig.server.requests.at(-1).messages[0].content;
const sent = (rig) => JSON.stringify(rig.server.requests.at(-1));

describe('code intelligence without an editor', () => {
  const startRig = useRigs();
  const SOURCES = {
    'a.ts': 'export class Cart {\n  total(): number {\n    const local = 1;\n  }\n}\n',
    'a.js': 'class Cart {\n  total() {\n    const local = 1;\n  }\n}\n',
    'a.py': 'class Cart:\n    def total(self):\n        local = 1\n        return local\n',
    'a.go': 'package a; type Cart struct{}\nfunc (c Cart) total() int {\n\tvar local = 1\n}\n',
    'a.rs': 'impl Cart {\n    fn total(&self) {\n        const local: u8 = 1;\n    }\n}\n',
    'A.java': 'class Cart {\n  int total() {\n    int local = 1;\n  }\n}\n',
  };
  for (const [path, source] of Object.entries(SOURCES)) {
    it(`outlines ${path}, and finds a definition with its source`, async () => {
      const rig = await startRig({ [path]: source.replaceAll('\n', '\r\n') });
      const [outline, found] = await rig.play(
        call('code', { action: 'outline', path }),
        call('code', { action: 'definition', symbol: 'Cart.total' }),
      );
      assert.match(outline, /^1-\d \w+ Cart\n *2-4 (method|function) total$/);
      assert.match(found, /^\S+:2-4 \w+\n2\t.*total.*\n3\t.*local.*\n4\t.*$/);
    });
  }

  it('finds references by name, in the draft too, and says how it found them', async () => {
    const rig = await startRig({ 'a.js': 'total();\nsubtotal();\n' }, { reviewMode: 'draft' });
    const [, found] = await rig.play(
      write('b.js', 'total();\n'),
      call('code', { action: 'references', symbol: 'total' }),
    );
    assert.match(found, /^a.js:1:total\(\);\nb.js:1:total\(\);\n\[Matched by name/);
  });

  it('flags a new syntax error before review, and not an old one', async () => {
    const rig = await startRig({ 'a.py': 'x = 1\ny = 2\n', 'big.js': 'call(1);\n'.repeat(20_000) });
    const results = await rig.play(
      read('a.py'),
      edit('a.py', 'y = 2', 'y = (2'),
      edit('a.py', 'x = 1', 'x = 3'),
      write('b.json', '{"a" 1}'),
      read('big.js'),
      edit('big.js', '1', '2', { replace_all: true }),
    );
    assert.deepEqual(
      rig.reviews.map(({ warnings }) => warnings),
      [
        ['a.py gets a syntax error near line 2.'],
        [],
        ['b.json gets a syntax error near line 1.'],
        [],
      ],
    );
    assert.match(results[1], /Warning: a.py gets a syntax error/);
  });

  it('keeps the prompt and all tools within 2,000 tokens, and 1,100 when compact', async () => {
    for (const [contextWindow, limit] of [
      [128_000, 2000],
      [16_000, 1100],
    ]) {
      const rig = await startRig(
        {},
        { contextWindow, reviewMode: 'draft', host: { language: {} } },
      );
      await rig.play();
      const tokens = encode(systemOf(rig) + JSON.stringify(rig.server.requests[0].tools)).length;
      assert.ok(tokens <= limit, `${tokens} tokens`);
    }
  });
});

describe('the project handbook', () => {
  const startRig = useRigs();

  it('reads AGENTS.md, else CLAUDE.md, however it was saved', async () => {
    const rig = await startRig({ 'CLAUDE.md': Buffer.from('\ufeffUse tabs.\r\n', 'utf16le') });
    await rig.play();
    assert.match(systemOf(rig), /from CLAUDE.md:\nUse tabs\./);
    rig.project.write('AGENTS.md', 'Use spaces.');
    await rig.play();
    assert.deepEqual(systemOf(rig).match(/Use (tabs|spaces)/g), ['Use spaces']);
  });

  it('does not follow a handbook that links to a secret', async function () {
    // On Windows, links need a privilege.
    if (isWindows) this.skip();
    const rig = await startRig({ '.env': 'TOKEN=private' });
    symlinkSync('.env', rig.project.path('AGENTS.md'));
    await rig.play();
    assert.doesNotMatch(sent(rig), /private/);
  });

  it('adds a nested one when its folder is first touched, and keeps it through compaction', async () => {
    const rig = await startRig({
      'api/AGENTS.md': 'Never log bodies.',
      'api/v1/a': '',
      'api/b': '',
      c: '',
    });
    await rig.play(read('c'));
    assert.doesNotMatch(sent(rig), /Never log/);
    await rig.play(read('api/v1/a'), read('api/b'));
    assert.equal(sent(rig).match(/Never log/g).length, 1);
    await rig.session.compact();
    await rig.play();
    assert.match(sent(rig), /Never log/);
  });

  it('lists skills by description, and runs one as a slash command', async () => {
    const rig = await startRig({
      '.agents/skills/ship/SKILL.md':
        '---\r\nname: ship\r\ndescription: >\r\n  Cut a\r\n  release\r\n---\r\nBump the version first.',
      '.agents/skills/odd/SKILL.md': '---\ndescription: Use when: asked\n---\nBody',
    });
    await submit(rig.session, '/usr/bin is a path');
    assert.match(systemOf(rig), /odd\/SKILL.md: Use when: asked\n.*ship\/SKILL.md: Cut a release/);
    assert.doesNotMatch(sent(rig), /Bump/);
    await submit(rig.session, '/ship 2.0');
    assert.match(
      rig.server.requests.at(-1).messages.at(-1).content,
      /Bump the version first.\n\n2.0$/,
    );
  });

  it('/init proposes AGENTS.md as a normal diff', async () => {
    const rig = await startRig();
    rig.server.script(write('AGENTS.md', '# Rules\n'));
    await submit(rig.session, '/init');
    assert.match(rig.server.requests[0].messages[1].content, /write AGENTS.md/);
    assert.equal(rig.reviews[0].files[0].path, 'AGENTS.md');
  });

  it('sends a pasted image, and goes on without it for a model that takes none', async () => {
    const rig = await startRig();
    rig.server.script(refuse(500, 'image input is not supported'));
    await submit(rig.session, 'Look', [{ label: 'Image', image: 'data:image/png;base64,AAAA' }]);
    const [first, second] = rig.server.requests.map(({ messages }) => messages[1].content);
    assert.equal(first[1].image_url.url, 'data:image/png;base64,AAAA');
    assert.match(second, /cannot see/);
  });
});

describe('code review', () => {
  const startRig = useRigs();
  const finding = { path: 'a.js', line: 1, severity: 'high', message: 'Wrong.' };

  it('reads the uncommitted diff without secrets, changes nothing, and records findings', async () => {
    const project = new Scratch({ 'a.js': 'old\n', '.env': 'A=1\n' }).commit();
    for (const [path, text] of Object.entries({
      'a.js': 'changed\n',
      'b.js': 'untracked\n',
      '.env': 'A=private\n',
    }))
      project.write(path, text);
    const [rig, before] = [await startRig(project), project.snapshot()];
    rig.server.script(
      call('report_finding', { ...finding, line: 9 }),
      call('report_finding', finding),
      write('c', 'x'),
    );
    await submit(rig.session, '/review');
    assert.match(sent(rig), /\+changed.*\+untracked/);
    assert.doesNotMatch(sent(rig), /private/);
    assert.deepEqual(
      [rig.events('finding').map((event) => event.finding), project.snapshot()],
      [[finding], before],
    );
    await rig.play(write('c', 'x'));
    assert.equal(project.text('c'), 'x');
  });

  it('reviews a branch against its base, and says when there is nothing', async () => {
    const project = new Scratch({ 'a.js': 'old\n' }).commit();
    const rig = await startRig(project);
    await assert.rejects(submit(rig.session, '/review'), /no changes/);
    await assert.rejects(
      submit(rig.session, '/review --output=x'),
      /no branch, tag or commit named --output=x/,
    );
    project.git('switch', '-c', 'feature');
    project.write('a.js', 'on the branch\n');
    project.commit();
    await submit(rig.session, '/review branch');
    assert.match(sent(rig), /\+on the branch/);
  });
});

describe('exploration', () => {
  const startRig = useRigs();
  const explore = call('explore', { question: 'Where is it?' });

  it('returns only the conclusion, under the same policy, and is logged', async () => {
    const rig = await startRig({ a: 'LONG CONTENT', '.env': 'x' });
    assert.deepEqual(
      await rig.play(explore, read('a'), read('.env'), write('b', ''), say('In a:1.')),
      ['In a:1.'],
    );
    assert.doesNotMatch(sent(rig), /LONG CONTENT/);
    assert.doesNotMatch(JSON.stringify(rig.server.requests[1]), /Do the task/);
    assert.deepEqual(
      rig.events('delegated').flatMap(({ event }) => event.status ?? []),
      ['ok', 'refused', 'invalid'],
    );
    assert.equal(rig.chat.ledger.usage.output, 60);
  });

  it('draws on the same steps, and ends with Stop', async () => {
    const rig = await startRig({ a: '', b: '' }, { maxSteps: 3 });
    rig.server.script(explore, read('a'), read('b'));
    assert.deepEqual([(await rig.send('Go')).outcome, rig.server.requests.length], ['limit', 3]);
    rig.server.script(explore, () => {});
    const ending = rig.send('Again');
    await until(() => rig.server.requests.length === 5);
    await rig.session.stop();
    assert.equal((await ending).outcome, 'stopped');
  });
});
