import assert from 'node:assert/strict';
import fc from 'fast-check';

import { processesWith, uniqueSeconds } from './scratch';
import { chunk, edit, raw, read, refuse, say, shell, together } from './scripted-server';

const PATHS = ['crlf.txt', 'mixed.txt', 'deep/bom.txt'];
const LINES = 8;

/**
 * Random use of the agent, checked against a plain record of what the files must hold. Every value
 * that is proposed or typed is new, so a wrong byte cannot pass for a right one.
 */
export class Soak {
  readonly counts = {};
  /** Each line's value, by `path line`: in the files, and in the draft. */
  private files = new Map();
  private drafted = new Map();
  private serial = 0;
  private readonly seconds = uniqueSeconds();
  private readonly numbers;

  constructor(
    private readonly rig,
    seed,
    steps,
  ) {
    this.numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: steps * 12 });
    for (const path of PATHS) {
      for (let line = 0; line < LINES; line++) this.files.set(`${path} ${line}`, this.fresh());
      rig.project.write(path, this.render(path));
    }
    rig.server.keepsRequests = false;
    rig.server.summary = say('Some lines were edited.');
  }

  async step() {
    const isDraft = this.rig.settings.reviewMode === 'draft';
    const editing = isDraft
      ? ['draftEdit', 'draftEdit', 'draftCommand', 'settle']
      : ['stepEdit', 'stepEdit', 'stepEdit', 'rewindLast'];
    const action = this.pick([
      ...editing,
      ...editing,
      'typeSomewhere',
      'stopSomewhere',
      'fault',
      'restart',
      'switchReview',
    ]);
    this.counts[action] = (this.counts[action] ?? 0) + 1;
    await this[action]();
    this.check();
    assert.deepEqual(this.rig.server.violations, []);
  }

  private pick(choices) {
    return choices[this.numbers.pop() % choices.length];
  }

  private fresh() {
    return `<${++this.serial}>`;
  }

  /** Only this turn's request gets the step: one that an earlier Stop abandoned may still arrive. */
  private async turn(step) {
    const request = `Task ${this.fresh()}`;
    const steps = [step];
    this.rig.server.fallback = (body) =>
      (JSON.stringify(body).includes(request) && steps.pop()) || say('Done.');
    return (await this.rig.send(request)).outcome;
  }

  private slot() {
    const path = this.pick(PATHS);
    return { path, key: `${path} ${this.pick([...Array(LINES).keys()])}` };
  }

  private render(path) {
    const ending = (line) =>
      path === 'crlf.txt' || (path === 'mixed.txt' && line % 2) ? '\r\n' : '\n';
    const lines = Array.from(
      { length: LINES },
      (_, line) =>
        `\té ${this.files.get(`${path} ${line}`)}  ${ending(line)}gap ${line}${line < LINES - 1 ? ending(line) : ''}`,
    );
    return (path.includes('bom') ? '\ufeff' : '') + lines.join('');
  }

  private check() {
    assert.deepEqual(Object.keys(this.rig.project.snapshot()).sort(), ['deep', ...PATHS].sort());
    for (const path of PATHS) assert.equal(this.rig.project.text(path), this.render(path));
  }

  private type({ path, key }) {
    const value = this.fresh();
    this.rig.project.write(path, this.rig.project.text(path).replace(this.files.get(key), value));
    this.files.set(key, value);
  }

  /** Typing over a drafted line is a conflict, which `settle` brings about on its own. */
  private typeSomewhere() {
    const slot = this.slot();
    if (!this.drafted.has(slot.key)) this.type(slot);
  }

  private async stepEdit(
    answer = this.pick(['accept', 'accept', 'reject', 'stop']),
    typed = this.pick([undefined, this.slot()]),
  ) {
    const [{ path, key }, value] = [this.slot(), this.fresh()];
    const old = this.files.get(key);
    let whilePending;
    this.rig.onReview = (review) => {
      whilePending = [this.rig.project.text(path), this.render(path)];
      if (typed) this.type(typed);
      if (answer === 'stop') void this.rig.session.stop();
      else review.decideRest(answer === 'accept' ? 'accepted' : 'rejected');
    };
    const outcome = await this.turn(together(read(path), edit(path, old, value)));
    assert.equal(outcome, answer === 'stop' ? 'stopped' : 'finished');
    assert.equal(whilePending[0], whilePending[1]);
    if (answer === 'accept' && typed?.key !== key) this.files.set(key, value);
    return { key, old, value };
  }

  private async rewindLast() {
    const { session } = this.rig;
    const { key, old, value } = await this.stepEdit('accept', null);
    const [later, { seq }] = [this.slot(), this.rig.events('user').at(-1)];
    if (later.key !== key) this.type(later);
    await session.rewinds.to(seq, this.pick(['files', 'both']), await session.rewinds.preview(seq));
    this.files.set(key, old);
    this.check();
    if (this.pick([true, false])) return;
    await session.rewinds.undo(this.rig.events('rewind').at(-1).seq);
    this.files.set(key, value);
  }

  private async draftEdit(change = edit) {
    const [{ path, key }, value] = [this.slot(), this.fresh()];
    await this.turn(
      together(read(path), change(path, this.drafted.get(key) ?? this.files.get(key), value)),
    );
    assert.equal(this.rig.lastResult.status, 'ok', this.rig.lastResult.text);
    this.drafted.set(key, value);
  }

  private draftCommand() {
    return this.draftEdit((path, old, value) =>
      shell(`sed -i.bak 's/${old}/${value}/' ${path}; rm ${path}.bak`),
    );
  }

  private async settle() {
    const { session } = this.rig;
    if (this.drafted.size === 0) return;
    await session.draft.refresh();
    const [firstKey] = this.drafted.keys();
    const conflicted = this.pick([false, false, false, true]) && firstKey.split(' ')[0];
    if (conflicted) {
      this.type({ path: conflicted, key: firstKey });
      session.draft.review.decideRest('accepted');
      assert.equal(await session.draftWork.settle(), false);
      this.check();
    }
    const { review } = session.draft;
    const dropped = this.pick([undefined, ...this.drafted.values()]);
    for (const file of review.files) {
      const hunk = file.view().hunks.findIndex(({ added }) => added[0].includes(dropped));
      if (hunk !== -1) review.decide('rejected', { path: file.path, hunk });
    }
    const accepts = this.pick([true, true, false]);
    if (!accepts) review.decide('rejected');
    review.decideRest('accepted');
    await session.draftWork.settle();
    for (const [key, value] of this.drafted) {
      if (accepts && value !== dropped && !(conflicted && key === firstKey))
        this.files.set(key, value);
    }
    this.drafted.clear();
  }

  private async stopSomewhere() {
    const { chat, session } = this.rig;
    let events = this.pick([1, 2, 3, 4, 5, 6]);
    const delay = this.pick([0, 0, 5, 30]);
    const unsubscribe = chat.onEvent.add(
      () => --events === 0 && setTimeout(() => session.stop(), delay),
    );
    assert.equal(
      await this.turn(together(read(PATHS[0]), shell(`sleep ${this.seconds}`))),
      'stopped',
    );
    unsubscribe();
    assert.deepEqual(processesWith(this.seconds), []);
  }

  private async fault() {
    const halfACall = chunk({
      tool_calls: [
        {
          index: 0,
          id: 'x',
          function: { name: 'write_file', arguments: '{"path":"crlf.txt","content":"' },
        },
      ],
    });
    const faults = [
      refuse(500, 'boom', { 'retry-after': '0' }),
      refuse(401, 'bad key'),
      raw(halfACall + chunk({}, 'length')),
      refuse(413, 'Too large'),
    ];
    await this.turn(this.pick([...faults, ...faults, raw(halfACall, 'destroy')]));
  }

  private async restart() {
    await this.rig.session.close();
    if (this.drafted.size === 0 && this.pick([true, false, false, false])) this.rig.newChat();
    else this.rig.reopen();
  }

  private switchReview() {
    if (this.drafted.size === 0) this.rig.settings.reviewMode = this.pick(['step', 'draft']);
  }
}
