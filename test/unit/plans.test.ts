import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { editMessage, ONE_EDIT, selectionIn } from '../../src/session/edit-here';
import { carryOut } from '../../src/session/plan';
import { planFile } from '../../src/session/plan-file';
import { submit, taskMessage } from '../../src/session/slash';
import { startRun } from '../support/cli';
import { useRigs } from '../support/rig';
import { call, edit, say, shell, together, write } from '../support/scripted-server';

const QUESTION = call('ask_user', { question: 'Which?', choices: ['This', 'That'] });
const lastRequest = (rig) =>
  rig.server.requests.at(-1).messages.findLast(({ role }) => role === 'user').content;

describe('a plan', () => {
  const startRig = useRigs();

  it('only looks, and the work starts from the text as the user left it', async () => {
    const rig = await startRig();
    rig.server.script(together(write('a', 'A'), shell('touch b')), say('# Plan\n\n1. Write a'));
    await submit(rig.session, '/plan a file');
    assert.deepEqual(rig.project.snapshot(), {});
    assert.equal(readFileSync(await planFile(rig.chat), 'utf8'), '# Plan\n\n1. Write a\n');

    rig.server.script(write('c', 'C'));
    await carryOut(rig.session, '1. **Write** `c`\n   - a detail\n```\n2. code\n```\n2) Test it\n');
    assert.deepEqual(
      rig.events('plan')[0].steps.map(({ text }) => text),
      ['Write c', 'Test it'],
    );
    assert.match(lastRequest(rig), /Plan.md:.*a detail/s);
    assert.equal(rig.project.text('c'), 'C');
  });

  it('is refused when there is none, or it is empty', async () => {
    const rig = await startRig();
    await assert.rejects(planFile(rig.chat), /no plan yet/);
    await assert.rejects(submit(rig.session, '/plan'), /Say what to plan/);
    assert.throws(() => carryOut(rig.session, ' \n'), /empty/);
    assert.equal(rig.server.requests.length, 0);
  });

  it('says at once that nobody can answer a question', async () => {
    const rig = await startRig();
    rig.server.script(QUESTION);
    await startRun(rig, ['Plan it', '--mode', 'read-only']).done;
    assert.match(rig.server.results[0], /^Nobody is there to answer/);
  });

  it('cannot be a background task, which /init can', async () => {
    const { host } = await startRig();
    await assert.rejects(taskMessage('/plan x', host), /cannot run in the background/);
    assert.match((await taskMessage('/init', host)).expanded, /write AGENTS.md/);
  });
});

describe('an edit in place', () => {
  const startRig = useRigs();
  const LONG = Array.from({ length: 3000 }, (_, n) => `line ${n + 1}.\r\n`).join('');
  const start = async (rig, ...steps) => {
    rig.server.script(...steps);
    return rig.session.assign(
      editMessage('Shout', await selectionIn(rig.session.host.workspace, 'a', [1500, 1501])),
      ONE_EDIT,
    );
  };

  for (const decision of ['accepted', 'rejected']) {
    it(`is one request when it is ${decision}`, async () => {
      const rig = await startRig({ a: LONG });
      rig.onReview = (review) => review.decideRest(decision);
      const { outcome } = await start(rig, edit('a', 'line 1500.', 'LINE'));
      assert.deepEqual([outcome, rig.server.requests.length], ['finished', 1]);
      assert.match(lastRequest(rig), /Selected: a:1500-1501:\n```\nline 1500.\nline 1501.\n```/);
      const wanted = decision === 'accepted' ? LONG.replace('line 1500.', 'LINE') : LONG;
      assert.equal(rig.project.text('a'), wanted);
    });
  }

  it('never replaces a file of which the model has seen only the surroundings', async () => {
    const rig = await startRig({ a: LONG });
    await start(rig, write('a', 'LINE\n'));
    assert.deepEqual([rig.lastResult.status, rig.project.text('a')], ['failed', LONG]);
  });

  it('refuses a hidden file, and a selection that is too long', async () => {
    const { session } = await startRig({ '.env': 'KEY=1', a: 'x'.repeat(40_001) });
    await assert.rejects(selectionIn(session.host.workspace, '.env', [1, 1]), /hidden/);
    await assert.rejects(selectionIn(session.host.workspace, 'a', [1, 1]), /Select less/);
  });
});
