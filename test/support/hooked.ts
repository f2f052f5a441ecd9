import { startCli } from './cli';
import { BASE, lib, testOf } from './proving';
import { Scratch } from './scratch';

/** A change that no test notices, and the test that closes its gap. */
export const UNTESTED = lib({ a: 2, b: 1, c: 1 });
export const ITS_TEST = testOf({ a: 'lib.a === 2' });

/** A project with Redline's own folder beside it, in which a test plays the other agent. */
export class Hooked {
  home = new Scratch();
  env = { REDLINE_HOME: this.home.dir };

  constructor(readonly project = new Scratch(BASE).commit()) {}

  cli(args, input = '') {
    return startCli(args, { cwd: this.project.dir, env: this.env, input }).done;
  }

  async send(event, ...flags) {
    const { status, stdout, stderr } = await this.cli(['hook', ...flags], JSON.stringify(event));
    if (status !== 0) throw new Error(`The hook ended with ${status}: ${stderr}`);
    return JSON.parse(stdout);
  }

  start(more = {}) {
    const event = { session_id: 's', cwd: this.project.dir, hook_event_name: 'SessionStart' };
    return this.send({ ...event, source: 'startup', ...more });
  }

  stop(more = {}, ...flags) {
    const event = { session_id: 's', cwd: this.project.dir, hook_event_name: 'Stop' };
    return this.send({ ...event, stop_hook_active: false, ...more }, ...flags);
  }

  stopAgain() {
    return this.stop({ stop_hook_active: true });
  }
}
