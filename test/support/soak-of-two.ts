import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { AS_COMMON_JS } from '../../scripts/lib/bundling.mjs';
import { packageRoot } from '../../src/util/assets';
import { Scratch } from './scratch';
import { patch, read, say, together } from './scripted-server';

const PATHS = ['a.txt', 'deep/b.txt'];
const LINES = 10;
const CHATS_IN_A_WINDOW = 3;
const STEPS_IN_A_CHAT = 60;
const PROGRAM = join(packageRoot, 'out', `soak-process-${process.pid}.cjs`);

/** A process that is started again whenever it is needed. */
class Window {
  private child;
  private exited;

  constructor(private readonly args) {}

  /** The answer, or undefined if the process died first. */
  async ask(request, killAfterMs) {
    if (!this.child) {
      this.child = fork(PROGRAM, this.args, { execArgv: [] });
      this.exited = once(this.child, 'exit').finally(() => {
        this.child = undefined;
      });
    }
    const { child, exited } = this;
    child.send(request);
    if (killAfterMs !== undefined) setTimeout(() => child.kill('SIGKILL'), killAfterMs);
    const [answer, signal] = await Promise.race([once(child, 'message'), exited]);
    if (answer === null) return assert.equal(signal, 'SIGKILL');
    if (killAfterMs !== undefined) await exited;
    assert.equal(answer.error, undefined);
    assert.ok(answer.hunks, `It exited with ${answer}`);
    return answer;
  }

  async close(gently) {
    if (gently) this.child?.send('leave');
    else this.child?.kill('SIGKILL');
    await this.exited;
  }
}

/**
 * Two processes with several chats each, at work on the same files at the same moment, and killed
 * at random. Every value is new, and a plain record says which the files and the reviews must hold.
 */
export class SoakOfTwo {
  readonly counts = {};
  private readonly project = new Scratch();
  private readonly windows;
  private readonly chats = [];
  /** Each line's value, by `path line`. */
  private readonly files = new Map();
  private readonly numbers;
  private serial = 0;

  /** Bundled, since it starts hundreds of times. */
  static async start(server, seed, steps) {
    const entryPoints = [join(packageRoot, 'test', 'support', 'soak-process.ts')];
    await build({
      ...AS_COMMON_JS,
      entryPoints,
      outfile: PROGRAM,
      bundle: true,
      logLevel: 'error',
    });
    return new SoakOfTwo(server, seed, steps);
  }

  private constructor(server, seed, steps) {
    this.numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: steps * 30 + 100 });
    for (const path of PATHS) {
      for (let line = 0; line < LINES; line++) this.files.set(`${path} ${line}`, this.fresh());
      this.project.write(path, this.render(path));
    }
    const args = [this.project.dir, new Scratch().dir, server.url];
    this.windows = [new Window(args), new Window(args)];
    for (const window of this.windows) {
      for (let count = 0; count < CHATS_IN_A_WINDOW; count++) this.chats.push(this.newChat(window));
    }
    server.keepsRequests = false;
    server.fallback = ({ messages }) => {
      const asked = /Change (\[.*\])$/.exec(messages.at(-1).content);
      if (!asked) return say('Done.');
      const edits = JSON.parse(asked[1]);
      const lines = PATHS.flatMap((path) => {
        const own = edits.filter(({ slot }) => slot.startsWith(path));
        const hunks = own.flatMap(({ old, value }) => ['@@', `-é ${old}`, `+é ${value}`]);
        return own.length > 0 ? [`*** Update File: ${path}`, ...hunks] : [];
      });
      return together(...PATHS.map(read), patch(...lines));
    };
  }

  /** Both processes act at once. Returns how many steps that was. */
  async round() {
    const acting = this.windows.map((window) =>
      this.pick(this.chats.filter((chat) => chat.window === window)),
    );
    for (const chat of acting) await this.assertShown(chat);
    const plans = acting.map((chat) => this.plan(chat));
    const answers = await Promise.all(plans.map((plan) => this.carryOut(plan)));
    if (this.chance(12)) {
      const window = this.pick(this.windows);
      const waits = this.chats.some((chat) => chat.window === window && chat.pending.size > 0);
      this.count(waits ? 'reload with decisions pending' : 'reload');
      await window.close(this.chance(2));
    }
    // The first look after a kill repairs what it left.
    for (const [index, plan] of plans.entries()) await this.judge(plan, answers[index]);
    for (const path of PATHS) assert.equal(this.project.text(path), this.render(path));
    assert.deepEqual(Object.keys(this.project.snapshot()).sort(), ['deep', ...PATHS].sort());
    if (this.chance(4)) this.typeInAFile();
    for (const chat of acting) this.moveOn(chat);
    return plans.length;
  }

  async close() {
    await Promise.all(this.windows.map((window) => window.close(false)));
    rmSync(PROGRAM, { force: true });
  }

  private plan(chat) {
    const { pending, reviewMode } = chat;
    const canSend = (reviewMode === 'draft' || pending.size === 0) && pending.size < 3;
    const action = this.pick([
      'type',
      ...(canSend ? ['send', 'send', 'send'] : []),
      ...(pending.size > 0 ? ['tick', 'tick', 'finish', 'finish'] : []),
    ]);
    const kill = this.chance(action === 'finish' ? 4 : 14) && this.pick(['fuse', 'fuse', 'timer']);
    const plan = { chat, action, kill, point: this.pick([...Array(14).keys()]) };
    if (action === 'type') return { ...plan, args: [this.fresh()] };
    if (action === 'finish') return { ...plan, args: [!this.chance(5)] };
    if (action === 'tick') {
      const [value, { isRejected }] = this.pick([...pending]);
      return { ...plan, args: [value, isRejected ? 'pending' : 'rejected'] };
    }
    const edits = [];
    while (edits.length < 2 && this.freeSlots().length > 0) {
      const [slot, value] = [this.pick(this.freeSlots()), this.fresh()];
      pending.set(value, { slot, isRejected: false, isUnsure: true });
      edits.push({ slot, value, old: this.files.get(slot) });
    }
    return { ...plan, args: [edits.length > 0 ? `Change ${JSON.stringify(edits)}` : 'Rest'] };
  }

  private async carryOut({ chat, action, args, kill = false, point = 0 }) {
    const { id, reviewMode, window } = chat;
    const request = { id, reviewMode, action, args, burnsAfter: kill === 'fuse' ? point : -1 };
    const answer = await window.ask(request, kill === 'timer' ? point * 2 : undefined);
    chat.story.push(`${action} ${args}${answer ? '' : ', killed'}`);
    const isTorn = PATHS.some((path) => !this.project.text(path).endsWith('end\n'));
    this.count(`${reviewMode} ${action}${answer ? '' : ', killed'}`);
    if (!answer && isTorn) this.count('torn');
    return answer;
  }

  /** Where a kill came before the answer, either outcome is right, but only as a whole. */
  private async judge({ chat, action, args }, answer) {
    const { pending } = chat;
    const { hunks, unsent } = await this.look(chat);
    const shown = (value) => hunks.find((hunk) => hunk.value === value);
    if (action === 'type' && (answer || unsent === args[0])) chat.unsent = args[0];
    if (action === 'tick') {
      const isRejected = answer ? args[1] === 'rejected' : shown(args[0])?.isRejected;
      pending.get(args[0]).isRejected = isRejected;
    }
    if (action === 'send') {
      const added = [...pending.keys()].filter((value) => pending.get(value).isUnsure);
      for (const value of added) pending.get(value).isUnsure = false;
      if (!answer && !added.some(shown)) for (const value of added) pending.delete(value);
      else this.count('proposed');
    }
    if (action === 'finish') {
      const ticked = [...pending].filter(([, { isRejected }]) => args[0] && !isRejected);
      const isInFiles = ([value, { slot }]) =>
        this.project.text(slot.split(' ')[0]).includes(value);
      const isWritten = answer || ticked.some(isInFiles);
      for (const [value, { slot }] of isWritten ? ticked : []) {
        this.files.set(slot, value);
        pending.delete(value);
      }
      const mustStay = !isWritten && args[0] && chat.reviewMode === 'draft' && ticked.length > 0;
      if (isWritten || (hunks.length === 0 && !mustStay)) pending.clear();
      // Reject stores its decisions before it ends the review, so a kill can fall between the two.
      if (!args[0] && hunks.every(({ isRejected }) => isRejected))
        for (const hunk of pending.values()) hunk.isRejected = true;
    }
    await this.assertShown(chat);
  }

  private look({ id, reviewMode, window }) {
    return window.ask({ id, reviewMode, action: 'look' });
  }

  private async assertShown(chat) {
    const { hunks, unsent } = await this.look(chat);
    const expected = [...chat.pending].filter(([, { isUnsure }]) => !isUnsure);
    const [shown, wanted] = [
      [...hunks.map(({ value, isRejected }) => `${value} ${isRejected}`).sort(), unsent],
      [...expected.map(([value, { isRejected }]) => `${value} ${isRejected}`).sort(), chat.unsent],
    ];
    const story = [`${chat.reviewMode} review shows ${shown}, not ${wanted}`, ...chat.story];
    assert.deepEqual(shown, wanted, story.join('\n'));
  }

  private moveOn(chat) {
    if (chat.story.length < STEPS_IN_A_CHAT || chat.pending.size > 0) return;
    this.chats[this.chats.indexOf(chat)] = this.newChat(chat.window);
  }

  private newChat(window) {
    const reviewMode = this.serial % 2 ? 'draft' : 'step';
    return { id: `chat-${++this.serial}`, window, reviewMode, pending: new Map(), story: [] };
  }

  private typeInAFile() {
    const slot = this.pick(this.freeSlots());
    if (!slot) return;
    const [path] = slot.split(' ');
    this.files.set(slot, this.fresh());
    this.project.write(path, this.render(path));
  }

  private freeSlots() {
    const taken = this.chats.flatMap(({ pending }) =>
      [...pending.values()].map(({ slot }) => slot),
    );
    return [...this.files.keys()].filter((slot) => !taken.includes(slot));
  }

  private render(path) {
    const ending = path === 'a.txt' ? '\r\n' : '\n';
    const lines = [...Array(LINES).keys()].flatMap((line) => [
      `é ${this.files.get(`${path} ${line}`)}`,
      `gap ${line}`,
    ]);
    return `${lines.join(ending)}${ending}end\n`;
  }

  private count(what) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  private pick(choices) {
    return choices[this.numbers.pop() % choices.length];
  }

  private chance(oneIn) {
    return this.numbers.pop() % oneIn === 0;
  }

  private fresh() {
    return `<${++this.serial}>`;
  }
}
