import assert from 'node:assert/strict';
import { ChatStore } from '../../src/chat/store';
import { nodeHost } from '../../src/library/node-host';
import { Session } from '../../src/session/session';
import { Scratch } from './scratch';
import { ScriptedServer } from './scripted-server';

/** The real agent on real files, with a scripted model and a scripted user. */
export class Rig {
  readonly home = new Scratch();
  readonly approvals = [];
  readonly reviews = [];
  onApprove = (_request) => ({ approved: true });
  onReview = (review) => review.decideRest('accepted');
  host;
  store;
  session;

  constructor(
    readonly server: ScriptedServer,
    readonly project: Scratch,
    { workspace, host, ...options } = {},
  ) {
    const approver = {
      approve: async (request) => {
        this.approvals.push(request);
        return this.onApprove(request);
      },
      review: async (review) => {
        this.reviews.push(review);
        return this.onReview(review);
      },
    };
    const base = nodeHost({
      root: project.dir,
      home: this.home.dir,
      baseUrl: server.url,
      model: 'scripted',
      approver,
      // The default depends on the variable CI.
      unsandboxed: false,
      ...options,
    });
    this.host = { ...base, workspace: workspace ?? base.workspace, ...host };
    this.store = new ChatStore(this.home.dir, this.host.workspace.roots);
    this.session = new Session(this.host, this.store.open());
  }

  get chat() {
    return this.session.chat;
  }

  get settings() {
    return this.host.settings();
  }

  events(type) {
    return this.chat.events.filter((event) => event.type === type);
  }

  get lastResult() {
    return this.events('result').at(-1);
  }

  send(text) {
    return this.session.send({ text, attachments: [] });
  }

  /** Runs one turn of these steps, and returns the text of each tool result. */
  async play(...steps) {
    const known = this.events('result').length;
    this.server.script(...steps);
    const ending = await this.send('Do the task');
    assert.equal(ending.outcome, 'finished', ending.message);
    return this.events('result')
      .slice(known)
      .map(({ text }) => text);
  }

  newChat() {
    this.session = new Session(this.host, this.store.open());
  }

  /** As after a restart. */
  reopen() {
    this.session = new Session(this.host, this.store.open(this.chat.id));
  }
}

/** Call inside `describe`. Each test's rigs are stopped, and must have sent only sound requests. */
export function useRigs() {
  const rigs = [];
  afterEach(async () => {
    for (const rig of rigs.splice(0)) {
      await Promise.all([rig.session.stop(), rig.session.jobs.stopAll(), rig.host.servers.close()]);
      await rig.server.stop();
      assert.deepEqual(rig.server.violations, []);
    }
  });
  return async (files = {}, options = {}): Promise<Rig> => {
    const project = files instanceof Scratch ? files : new Scratch(files);
    rigs.push(new Rig(await new ScriptedServer().start(), project, options));
    return rigs.at(-1);
  };
}
