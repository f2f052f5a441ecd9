import assert from 'node:assert/strict';
import { execFile, execSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import manifest from '../../package.json';
import { CodingAgent } from '../../src/index';
import { packageRoot } from '../../src/util/assets';
import { useRigs } from '../support/rig';
import { useEnvironment } from '../support/sandbox';
import { Scratch, until } from '../support/scratch';
import { call, say, shell, write } from '../support/scripted-server';

describe('the library', () => {
  const startRig = useRigs();
  const optionsOf = (rig) => ({
    model: 'scripted',
    baseUrl: rig.server.url,
    root: rig.project.dir,
  });
  useEnvironment(() => ({ REDLINE_HOME: new Scratch().dir }));

  it('shows the callback each diff and command, and returns what happened', async () => {
    const rig = await startRig();
    rig.server.script(write('a', 'yes\n'), write('b', 'no\n'), shell('node -v'), say('Done.'));
    const [asked, events] = [[], []];
    const approve = async (request) => asked.push(request) && !request.diff?.includes('+no');
    const { usage, ...result } = await new CodingAgent({ ...optionsOf(rig), approve }).run('Go', {
      onEvent: (event) => events.push(event.type),
    });
    assert.deepEqual(result, {
      outcome: 'finished',
      answer: 'Done.',
      message: undefined,
      changedFiles: ['a'],
      verification: 'unchecked',
      checks: [],
    });
    assert.deepEqual(
      asked.map((request) => request.command ?? request.files[0]),
      ['a', 'b', 'node -v'],
    );
    assert.deepEqual(
      [Object.keys(rig.project.snapshot()), usage.outputTokens, events[0], events.at(-1)],
      [['a'], 40, 'start', 'end'],
    );
  });

  it('changes nothing unless told that it may', async () => {
    const rig = await startRig();
    for (const approve of [undefined, false, () => Promise.reject(new Error('broken')), true]) {
      rig.server.script(write('a', 'x'));
      await new CodingAgent({ ...optionsOf(rig), approve }).run('Go');
      assert.equal(rig.project.has('a'), approve === true);
    }
  });

  it('lets a custom tool replace any built-in', async () => {
    const rig = await startRig();
    const own = {
      name: 'read_file',
      description: 'Reads.',
      parameters: { type: 'object' },
      readOnly: true,
      run: () => 'From the program',
    };
    rig.server.script(call('read_file', {}));
    await new CodingAgent({ ...optionsOf(rig), tools: [own] }).run('Go');
    assert.deepEqual(rig.server.results, ['From the program']);
  });

  it('offers custom tools, checks their arguments, and gates those that act', async () => {
    const rig = await startRig();
    const parameters = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
    const double = {
      name: 'double',
      description: 'Doubles.',
      parameters,
      readOnly: true,
      run: ({ n }) => String(n * 2),
    };
    rig.server.script(call('double', { n: 21 }), call('double', {}), call('launch', { n: 1 }));
    await new CodingAgent({
      ...optionsOf(rig),
      tools: [double, { ...double, name: 'launch', readOnly: false }],
    }).run('Go');
    assert.deepEqual(
      rig.server.results.map((text) => /42|Bad arguments|Refused/.exec(text)[0]),
      ['42', 'Bad arguments', 'Refused'],
    );
  });

  it('stops on an AbortSignal, early or late', async () => {
    const rig = await startRig();
    const agent = new CodingAgent(optionsOf(rig));
    assert.equal((await agent.run('Go', { signal: AbortSignal.abort() })).outcome, 'stopped');
    rig.server.script(() => {});
    const abort = new AbortController();
    const running = agent.run('Go', { signal: abort.signal });
    await until(() => rig.server.requests.length === 1);
    abort.abort();
    assert.equal((await running).outcome, 'stopped');
  });

  it('names a bad option', () => {
    assert.throws(() => new CodingAgent({ model: 'm', aprove: true }), /aprove/);
    assert.throws(
      () => new CodingAgent({ model: 'm', baseUrl: 'http://localhost', root: 'nowhere' }),
      /not a folder/,
    );
  });

  it('works from its packed files alone, with types and a small surface', async function () {
    this.timeout(90_000);
    const rig = await startRig();
    const consumer = new Scratch({
      'use.mts': `import * as redline from 'redline-agent';
        const agent = new redline.CodingAgent({ ...${JSON.stringify(optionsOf(rig))}, approve: (request) => request.type !== 'tool' });
        const result: redline.RunResult = await agent.run('Go');
        console.log(Object.keys(redline).join(), result.verification);`,
    });
    const packed = new Scratch();
    // A copy without scripts, since packing would otherwise rebuild the files that other tests use.
    cpSync(join(packageRoot, 'dist'), packed.path('dist'), { recursive: true });
    cpSync(join(packageRoot, '.npmignore'), packed.path('.npmignore'));
    packed.write('package.json', JSON.stringify({ ...manifest, scripts: {} }));
    const tarball = execSync('npm pack --silent --offline', {
      cwd: packed.dir,
      encoding: 'utf8',
    }).trim();
    execSync(`tar -xzf ${tarball}`, { cwd: packed.dir });
    cpSync(packed.path('package'), consumer.path('node_modules/redline-agent'), {
      recursive: true,
    });

    const node = async (...args) =>
      (await promisify(execFile)(process.execPath, args, { cwd: consumer.dir })).stdout;
    await node(
      join(packageRoot, 'node_modules/typescript/bin/tsc'),
      '--strict',
      '--module',
      'nodenext',
      'use.mts',
    );
    rig.server.script(write('a.py', 'x = 1\n'), shell('node -v'));
    assert.equal(await node('use.mjs'), 'CodingAgent unchecked\n');
    assert.equal(
      await node('node_modules/redline-agent/dist/redline.cjs', '--version'),
      `${manifest.version}\n`,
    );
  });
});
