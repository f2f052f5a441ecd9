import assert from 'node:assert/strict';
import fc from 'fast-check';
import { globsIn, parseDocument } from '../../src/project/front-matter';
import { submit } from '../../src/session/slash';
import { startRun } from '../support/cli';
import { SEEDED } from '../support/generators';
import { useRigs } from '../support/rig';
import { Scratch } from '../support/scratch';
import { read, write } from '../support/scripted-server';

const marksIn = (value) => JSON.stringify(value).match(/MARK-\w+/g) ?? [];
const inPrompt = (rig) => marksIn(rig.server.requests.at(-1).messages[0]);
const sent = (rig) => marksIn(rig.server.requests.at(-1).messages);
const whyNot = (rig, path) => rig.chat.ledger.ruleStatuses.find((one) => one.path === path).why;

describe('rule files', () => {
  const startRig = useRigs();

  it("hold from the user's own, through the repository's top, down to the open folder", async () => {
    const user = new Scratch({ '.codex/AGENTS.md': 'MARK-user' });
    const repository = new Scratch({
      'AGENTS.md': 'MARK-top',
      'packages/AGENTS.md': 'MARK-between',
      'packages/a/AGENTS.md': 'MARK-open',
      'packages/b/AGENTS.md': 'MARK-sibling',
    }).commit();
    const rig = await startRig(repository, {
      root: repository.path('packages/a'),
      userFolder: user.dir,
    });
    await rig.play();
    assert.deepEqual(inPrompt(rig), ['MARK-user', 'MARK-top', 'MARK-between', 'MARK-open']);
    assert.deepEqual(
      rig.chat.ledger.ruleStatuses.map(({ path }) => path),
      ['~/.codex/AGENTS.md', '../../AGENTS.md', '../AGENTS.md', 'AGENTS.md'],
    );
  });

  it("leave out the comments of Claude Code's files, but not those in code", async () => {
    const rig = await startRig({
      'CLAUDE.md':
        '@AGENTS.md\n<!-- MARK-note\n@more.md -->\nMARK-rule\n```\n<!-- MARK-code -->\n```\n',
      'AGENTS.md': '<!-- For people. -->\nMARK-once',
      'more.md': 'MARK-more',
    });
    await rig.play();
    assert.deepEqual(inPrompt(rig), ['MARK-once', 'MARK-rule', 'MARK-code']);
  });

  it('of a folder reach the model before a new file there is proposed', async () => {
    const rig = await startRig({ 'api/AGENTS.md': 'MARK-api' });
    const [first] = await rig.play(write('api/a', 'unruly'), write('api/a', 'ruly'));
    assert.match(first, /Nothing was proposed/);
    assert.deepEqual(
      [marksIn(rig.server.requests[1]), rig.reviews.length, rig.project.text('api/a')],
      [['MARK-api'], 1, 'ruly'],
    );
  });

  it("are only the user's own in an untrusted workspace", async () => {
    const user = new Scratch({ '.claude/CLAUDE.md': 'MARK-user' });
    const files = { 'AGENTS.md': 'MARK-top', 'a/AGENTS.md': 'MARK-nested', 'a/b': '' };
    const rig = await startRig(files, { trusted: false, userFolder: user.dir });
    await rig.play(read('a/b'));
    assert.deepEqual(sent(rig), ['MARK-user']);
  });

  it('follow imports, round a loop, but not out of the workspace or to a hidden file', async () => {
    const outer = new Scratch({
      'private.md': 'MARK-outside',
      'p/CLAUDE.md':
        'See @docs/a.md, @../private.md, @~/x.md, @.env and @gone.md.\nUse @types/node. `@code.md`',
      'p/docs/a.md': 'MARK-a @b.md',
      'p/docs/b.md': 'MARK-b @a.md',
      'p/code.md': 'MARK-quoted',
      'p/.env': 'MARK-secret',
    });
    const rig = await startRig(outer, { root: outer.path('p') });
    await rig.play();
    assert.deepEqual(inPrompt(rig), ['MARK-a', 'MARK-b']);
    assert.match(whyNot(rig, '../private.md'), /outside the workspace/);
    assert.match(whyNot(rig, '.env'), /hidden/);
    const notices = rig.events('notice').map(({ text }) => text);
    assert.ok(notices.includes('gone.md was not loaded: it is imported, and does not exist.'));
    assert.doesNotMatch(notices.join(), /@types/);
  });

  it("wait for their paths, in Claude's, Copilot's and Cursor's way of writing them", async () => {
    const rig = await startRig({
      '.claude/rules/all.md': 'MARK-claudeAll',
      '.claude/rules/api/ts.md': '---\r\npaths:\r\n  - "src/**/*.{ts,tsx}"\r\n---\r\nMARK-claudeTs',
      '.github/copilot-instructions.md': 'MARK-copilotAll',
      '.github/instructions/py.instructions.md':
        '---\napplyTo: "**/*.py,**/*.pyi"\n---\nMARK-copilotPy',
      '.cursor/rules/all.mdc': '---\ndescription:\nglobs:\nalwaysApply: true\n---\nMARK-cursorAll',
      '.cursor/rules/css.mdc': '---\nglobs: *.css,*.scss\nalwaysApply: false\n---\nMARK-cursorCss',
      '.cursor/rules/db.mdc': '---\ndescription: For migrations\n---\nMARK-cursorDb',
      '.cursor/rules/manual.mdc': '---\nalwaysApply: false\n---\nMARK-cursorManual',
      'src/a/b.tsx': '',
      'lib/c.ts': '',
      'd.pyi': '',
    });
    await rig.play(read('lib/c.ts'));
    const always = ['MARK-claudeAll', 'MARK-copilotAll', 'MARK-cursorAll'];
    assert.deepEqual(sent(rig), always);
    assert.match(rig.server.requests[0].messages[0].content, /db.mdc: For migrations/);
    assert.match(whyNot(rig, '.cursor/rules/css.mdc'), /touches \*.css, \*.scss/);
    assert.match(whyNot(rig, '.cursor/rules/manual.mdc'), /no paths and no description/);

    await rig.play(read('src/a/b.tsx'), read('d.pyi'), write('ui/e.scss', ''), read('d.pyi'));
    assert.deepEqual(sent(rig), [...always, 'MARK-claudeTs', 'MARK-copilotPy', 'MARK-cursorCss']);
    assert.equal(whyNot(rig, '.cursor/rules/css.mdc'), undefined);
  });

  it('are sent once where two tools have the same text, and say where they are cut', async () => {
    const rig = await startRig(
      {
        'AGENTS.md': 'MARK-one',
        '.cursorrules': 'MARK-one',
        'CLAUDE.local.md': 'x'.repeat(40_000),
      },
      { contextWindow: 32_000 },
    );
    await rig.play();
    assert.deepEqual(inPrompt(rig), ['MARK-one']);
    assert.equal(whyNot(rig, '.cursorrules'), 'it repeats AGENTS.md.');
    assert.match(rig.events('notice')[0].text, /CLAUDE.local.md is loaded in part/);
  });

  it("include Claude's skills, and the user's own as slash commands", async () => {
    const skill = (mark) => `---\ndescription: Ships\n---\n${mark}`;
    const user = new Scratch({ '.claude/skills/mine/SKILL.md': skill('MARK-mine') });
    const files = { '.claude/skills/ship/SKILL.md': skill('MARK-ship') };
    const rig = await startRig(files, { userFolder: user.dir });
    await submit(rig.session, '/mine');
    assert.match(
      rig.server.requests[0].messages[0].content,
      /\.claude\/skills\/ship\/SKILL.md: Ships/,
    );
    assert.deepEqual(sent(rig), ['MARK-mine']);
  });

  it('may name a folder, leave one out, have comments, and import a section', async () => {
    const rig = await startRig({
      'CLAUDE.md': 'See **@a.md** and @b.md#setup.',
      'a.md': 'MARK-a',
      'b.md': 'MARK-b',
      '.cursor/rules/src.mdc': '---\nglobs: src, !src/old/** # not yet\n---\nMARK-src',
      '.claude/skills/ship/SKILL.md': '---\ndescription: Ships\n---\nShip $ARGUMENTS now.',
      'src/old/x.ts': '',
      'src/y.ts': '',
    });
    await rig.play(read('src/old/x.ts'));
    assert.deepEqual(sent(rig), ['MARK-a', 'MARK-b']);
    await rig.play(read('src/y.ts'));
    assert.equal(sent(rig).at(-1), 'MARK-src');
    await submit(rig.session, '/ship $& it');
    assert.match(rig.events('user').at(-1).expanded, /Ship \$& it now.$/);
  });

  it('are named by the CLI', async () => {
    const rig = await startRig({ 'AGENTS.md': 'One', 'CLAUDE.md': 'Two' });
    const { dir } = new Scratch({ '.agents/AGENTS.md': 'MARK-user' });
    const { stderr } = await startRun(rig, ['Go'], { env: { HOME: dir, USERPROFILE: dir } }).done;
    assert.deepEqual(inPrompt(rig), ['MARK-user']);
    assert.match(stderr, /Rules: ~\/.agents\/AGENTS.md, AGENTS.md, 1 not loaded/);
  });

  it('keep their body whatever their front matter holds', () => {
    const pieces = [
      'globs',
      ':',
      ' ',
      '*',
      '"',
      "'",
      '\n',
      '- ',
      '[',
      '{',
      ',',
      '}',
      '&a',
      '|',
      '\t',
    ];
    const headers = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
    fc.assert(
      fc.property(headers, (header) => {
        const { fields, body } = parseDocument(`---\n${header}\n---\nBody`);
        assert.match(body, /Body$/);
        assert.ok(globsIn(fields.globs).every((glob) => glob !== ''));
      }),
      SEEDED,
    );
  });
});
