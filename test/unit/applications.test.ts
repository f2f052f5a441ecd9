import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { z } from 'zod';
import { reachedText } from '../../src/chat/last-steps-text';
import { SettingsFile } from '../../src/checks/project-settings';
import { Allowances } from '../../src/host/allowances';
import { packageRoot } from '../../src/util/assets';
import { useRigs } from '../support/rig';
import { needsSandbox } from '../support/sandbox';
import { Scratch, until } from '../support/scratch';
import { edit, read, shell, write } from '../support/scripted-server';

const SECRET = 'MADEUP-9f8e7d6c5b4a';
const FETCH = (url) =>
  `node -e "fetch('${url}').then((r) => r.text()).then(console.log, () => console.log('refused'))"`;
const WATCHING = `const fs = require('fs');
let seen = 0;
fs.watch('.', () => seen++);
require('http').createServer((_, reply) => reply.end(['a', 'new/b'].map((name) => fs.existsSync(name) && fs.readFileSync(name)) + ' ' + (seen > 0))).listen(PORT, () => console.log('up'));`;

describe('an application on a draft', () => {
  const startRig = useRigs();
  const servers = [];
  afterEach(() => servers.splice(0).map((server) => server.close()));
  const listen = async (answer = 'row') => {
    const server = createServer((_, reply) => reply.setHeader('connection', 'close').end(answer));
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  };
  const start = async (files, options = {}) => {
    const project =
      files instanceof Scratch
        ? files
        : new Scratch({ '.gitignore': '.env\nnode_modules\n', a: 'one', ...files }).commit();
    for (const [key, value] of [
      ['user.name', 'A'],
      ['user.email', 'a@example.com'],
    ])
      project.git('config', key, value);
    const rig = await startRig(project, { reviewMode: 'draft', ...options });
    rig.host.approver.isPerson = true;
    return rig;
  };
  const backend = (port) => ({
    '.env': `URL=http://localhost:${port}\nAPI_TOKEN=${SECRET}\n`,
    'code.js': 'exports.one = () => 1;\n',
    'db.test.js': `require('node:test')('reads', async () => {
const env = require('util').parseEnv(require('fs').readFileSync('.env', 'utf8'));
console.log(env.API_TOKEN, require('./code').one());
require('assert').equal(await (await fetch(env.URL)).text(), 'row');
});`,
  });
  const CHANGE = [read('code.js'), edit('code.js', '1', '2')];
  const accept = async (rig) => {
    rig.session.draft.review.conclude(true);
    await rig.session.draftWork.settle();
    return rig.chat.ledger.lastSteps.map(({ kind }) => kind);
  };
  const takeAll = (rig) =>
    rig.session.draftWork.takeLastSteps([...rig.chat.ledger.lastSteps.keys()]);

  describe('with grants', () => {
    needsSandbox({ overlay: true });

    it('is offered what its check lacks, once, and gets that alone', async () => {
      const [port, other] = [await listen(), await listen('other')];
      const rig = await start(backend(port), { checks: ['node --test'] });
      await rig.play(...CHANGE);
      assert.deepEqual(
        rig.approvals.map(({ subject }) => subject),
        [`Your tests need .env and localhost:${port}.`],
      );
      assert.equal(rig.chat.ledger.turn.verdict.status, 'passed');
      assert.match(reachedText(rig.chat.ledger.reached), /localhost:\d+\. .*Reject does not undo/);

      rig.host.approver.allowUnsandboxed = async (_, reachesOut) => !reachesOut;
      const { lines } = await rig.session.prover.prove();
      assert.match(lines[0].reason, /can reach a service/);

      rig.newChat();
      const results = await rig.play(
        shell('node --test | tail -40'),
        shell('node --test; rev .env'),
        shell(FETCH(`http://localhost:${port}`)),
        shell(FETCH(`http://localhost:${other}`)),
      );
      assert.match(results[0], /pass 1/);
      assert.match(results[1], /fail 1/);
      assert.deepEqual(
        results.slice(2).map((text) => text.split('\n')[0]),
        ['row', 'refused'],
      );
      assert.equal(rig.approvals.length, 1);
      assert.match((await rig.play(shell('wc -l .env', { shared: true })))[0], /^2 \.env/);
      assert.match(rig.approvals[1].reason, /asks to see \.env/);
      assert.doesNotMatch(JSON.stringify(rig.server.requests), /MADEUP|PUEDAM/);
    });

    for (const [who, options, isPerson] of [
      ['--yolo', { answers: 'yolo' }, true],
      ['a program', {}, false],
    ]) {
      it(`is granted nothing by ${who}`, async () => {
        const rig = await start(backend(await listen()), { checks: ['node --test'], ...options });
        rig.host.approver.isPerson = isPerson;
        await rig.play(...CHANGE);
        assert.deepEqual([rig.approvals, rig.chat.ledger.turn.verdict.status], [[], 'unverified']);
        assert.match(
          JSON.stringify(rig.events('notice')),
          /pass --share \.env --service localhost:/,
        );
      });
    }

    it("runs the checks again once a command may have changed a service's data", async () => {
      const port = await listen();
      const rig = await start(backend(port), {
        checks: ['node --test'],
        share: ['.env'],
        services: [`localhost:${port}`],
      });
      await rig.play(...CHANGE);
      await rig.play(shell(FETCH(`http://localhost:${port}`)));
      assert.equal(rig.chat.ledger.turn.verdict.status, 'stale');
    });

    it('keeps a job on its files through later edits and checks, and leads the user to its port', async () => {
      const port = await listen();
      const rig = await start({ 's.js': WATCHING.replace('PORT', port) }, { checks: ['true'] });
      await rig.play(shell('node s.js', { background: true }));
      const [job] = rig.session.jobs.running;
      await until(async () => /up/.test(await job.output.headAndTail(99)));
      const page = async () => (await fetch(`http://127.0.0.1:${await job.expose(port)}`)).text();
      assert.equal(await page(), 'one,false false');
      await rig.play(read('a'), edit('a', 'one', 'two'), write('new/b', 'B'));
      await rig.session.runner.places.ofAgent.discardLeftovers();
      await until(async () => (await page()) === 'two,B true');
      await rig.play(shell('rm a'));
      assert.equal(await page(), 'false,B true');
      assert.deepEqual([rig.project.text('a'), rig.project.has('new')], ['one', false]);
    });

    it('reads what was installed, and no link that leads away', async () => {
      const rig = await start({ '.env': `API_TOKEN=${SECRET}\nPLAIN=word` });
      const install = `mkdir -p node_modules/.p/d && cd node_modules && echo types > .p/d/i && ln -s .p/d d && ln -s ${rig.project.path('.env')} e`;
      const results = await rig.play(
        shell(install),
        read('node_modules/d/i'),
        read('node_modules/e'),
      );
      assert.equal(results[1], '1\ttypes');
      assert.match(results[2], /does not exist/);
    });
  });

  it('shares a file with the checks on a plain copy', async () => {
    const host = { sandbox: async () => ({ problem: 'There is no sandbox.' }) };
    const rig = await start(backend(await listen()), {
      checks: ['node --test'],
      isolation: 'copy',
      host,
    });
    await rig.play(...CHANGE);
    assert.deepEqual(
      [rig.approvals.map(({ subject }) => subject), rig.chat.ledger.turn.verdict.status],
      [['Your tests need .env.'], 'passed'],
    );
  });

  describe('with redline.json', () => {
    const TIDY =
      "const fs = require('fs'); for (const file of process.argv.slice(2)) fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/ +/g, ' '));";
    const files = {
      'redline.json': '{ "format": "node tidy.js", "checks": ["node -v"], "share": [".env"] }',
      'tidy.js': TIDY,
      messy: 'a  b\nc\n',
    };

    it('asks once for each content, and formats what was formatted', async () => {
      const rig = await start(files);
      await rig.play(
        write('b', 'x   y\n'),
        edit('b', 'x y', 'x   z'),
        read('messy'),
        edit('messy', 'c', 'c   d'),
      );
      await rig.play();
      assert.deepEqual(
        rig.approvals.map(({ subject }) => subject),
        ['Check: node -v\nFormat: node tidy.js\nShare: .env'],
      );
      assert.equal(rig.chat.ledger.checkResults[0].command, 'node -v');
      await accept(rig);
      assert.deepEqual(
        [rig.project.text('b'), rig.project.text('messy')],
        ['x z\n', 'a  b\nc   d\n'],
      );
      const edited = {
        ...rig.host,
        projectText: async () => files['redline.json'].replace('.env', '.pgpass'),
      };
      assert.deepEqual(await new Allowances(edited).project(), {});
    });

    it('shares nothing under --yolo, and does not pass a change to the file', async () => {
      const rig = await start(files, { answers: 'yolo' });
      await rig.play(read('redline.json'), edit('redline.json', 'node -v', 'true'));
      assert.deepEqual((await new Allowances(rig.host).grants()).share, []);
      assert.match(rig.chat.ledger.turn.verdict.checks[0].reason, /alters the check itself/);
    });

    it('can set no model, and has the schema that the editor completes from', async () => {
      const rig = await start({ 'redline.json': '{ "model": "x" }' });
      await rig.play();
      assert.match(rig.events('notice')[0].text, /redline\.json cannot be used.*model/s);
      const shipped = JSON.parse(
        readFileSync(join(packageRoot, 'media', 'redline.schema.json'), 'utf8'),
      );
      assert.deepEqual(
        shipped,
        z.toJSONSchema(SettingsFile.unwrap(), { io: 'input', target: 'draft-7' }),
      );
    });
  });

  it('reads outside the workspace only what is a toolchain, or what a person allows, and no credentials', async () => {
    const outside = new Scratch({ log: 'logged', '.ssh/config': 'Host x' });
    symlinkSync(outside.path('.ssh/config'), outside.path('link'));
    const rig = await start({});
    const npm = realpathSync(
      join(
        process.execPath,
        '..',
        process.platform === 'win32' ? 'node_modules/npm/package.json' : 'npm',
      ),
    );
    const results = await rig.play(
      read(npm),
      read(outside.path('log')),
      read(outside.path('link')),
    );
    assert.match(results.join('\0'), /^1\t.*\0001\tlogged\0Refused: .*credentials/s);
    assert.deepEqual(
      rig.approvals.map(({ kind }) => kind),
      ['file'],
    );
    rig.settings.answers = 'yolo';
    assert.match((await rig.play(read(outside.path('log'))))[0], /^Refused/);
  });

  describe('after Accept', () => {
    const LINES = '1\n2\n3\n4\n5\n6\n7\n';
    const COMMIT = shell(
      'git checkout -b fix && git add -A && git commit -m "Fix it" -m "Because."',
    );

    it("offers the branch and a commit of what was accepted, without the user's own work", async () => {
      const rig = await start({ a: LINES, b: 'b', c: 'c' });
      const { project } = rig;
      project.write('a', LINES.replace('7', 'staged'));
      project.write('c', 'staged');
      project.git('add', '.');
      project.write('a', LINES.replace('7', 'staged').replace('4', 'mine'));
      project.write('loose', 'mine');
      project.write(
        '.git/hooks/commit-msg',
        '#!/bin/sh\ntest -f allowed || { echo Not yet >&2; exit 1; }\n',
      );
      chmodSync(project.path('.git/hooks/commit-msg'), 0o755);
      await rig.play(
        read('a'),
        edit('a', '1', 'one'),
        write('new', 'new'),
        read('b'),
        write('b', 'B'),
        shell(`${COMMIT.calls[0].args.command} --no-verify`),
      );
      rig.session.draft.review.decide('rejected', { path: 'b' });
      assert.deepEqual(await accept(rig), ['branch', 'commit']);

      await takeAll(rig);
      assert.match(rig.lastResult.text, /Not yet/);
      project.write('allowed', '');
      rig.reopen();
      await takeAll(rig);
      const git = (...args) => String(project.git(...args)).trimEnd();
      assert.deepEqual(
        [
          git('branch', '--show-current'),
          git('log', '-1', '--format=%B', '--name-only'),
          git('show', 'HEAD:a'),
        ],
        ['fix', 'Fix it\n\nBecause.\n\n\na\nnew', LINES.replace('1', 'one').trim()],
      );
      assert.equal(git('status', '--short'), 'MM a\nM  c\n?? allowed\n?? loose');
      assert.equal(git('show', ':a'), LINES.replace('1', 'one').replace('7', 'staged').trim());
    });

    it("commits nothing that cannot be told from the user's work", async () => {
      const rig = await start({});
      rig.project.write('a', 'mine');
      await rig.play(read('a'), edit('a', 'mine', 'ours'), COMMIT);
      await accept(rig);
      await takeAll(rig);
      assert.match(rig.lastResult.text, /cannot be told apart/);
      assert.equal(Number(rig.project.git('rev-list', '--count', 'HEAD')), 1);
    });

    it('finishes a stopped rebase with all of its commits', async () => {
      const rig = await start({});
      const { project } = rig;
      project.git('branch', 'topic');
      project.write('a', 'theirs');
      project.git('commit', '-am', 'Theirs');
      project.git('branch', 'onto');
      project.git('checkout', 'topic');
      project.write('a', 'ours');
      project.git('commit', '-am', 'First');
      project.write('b', 'b');
      project.git('add', '.');
      project.git('commit', '-m', 'Second');
      assert.throws(() => project.git('rebase', 'onto'));
      await rig.play(read('a'), write('a', 'both'), shell('git add a && git rebase --continue'));
      assert.deepEqual(await accept(rig), ['continue']);
      await takeAll(rig);
      assert.match(String(project.git('log', '--format=%s', 'topic')), /^Second\nFirst\nTheirs\n/);
      assert.deepEqual(
        [String(project.git('status', '--short')), project.text('a')],
        ['', 'both\n'],
      );
    });
  });
});
