import { text } from 'node:stream/consumers';
import { SETTINGS_NAME } from '../checks/project-settings';
import { type HookEvent, parseEvent } from '../hook/event';
import { inWorktreeAt, projectAround, termsFor } from '../hook/install';
import { OtherSession } from '../hook/session';
import { answerStop, type StopAnswer } from '../hook/stop';
import { cleanUp } from '../host/clean-up';
import { hostWithoutModel } from '../library/node-host';
import { textAt } from '../project/git-diff';
import { messageOf } from '../util/errors';
import { defaultHome } from '../util/home';
import { redactValue } from '../util/secrets/redact';
import { oneLine } from '../util/text';
import { trace, traced } from '../util/trace';
import { EXIT_STATUS, interruption } from './exit';
import type { GrantFlags } from './flags';
import { stderr, stdout } from './terminal';

export interface HookFlags extends GrantFlags {
  root?: string;
  home?: string;
  check?: string[];
  unsandboxed?: boolean;
  timeout?: number;
}

async function answerTo(
  event: HookEvent,
  session: OtherSession,
  home: string,
  flags: HookFlags,
): Promise<StopAnswer> {
  const { check, share, service: services, network, timeout = event.agent.defaultSeconds } = flags;
  const started = session.state.start?.root;
  const root =
    flags.root ?? (started ? inWorktreeAt(event.dir, started) : projectAround(event.dir, home));
  const terms = await termsFor({ root, home });
  const host = hostWithoutModel({
    root,
    home,
    checks: check ?? ['auto'],
    share,
    services,
    network,
    // Some agents set CI for their commands, which is no yes from the user.
    unsandboxed: flags.unsandboxed ?? terms?.unsandboxed ?? false,
    // The other agent must not choose its own checks.
    projectText: async (): Promise<string | undefined> =>
      textAt(root, await session.commit(host.workspace), SETTINGS_NAME),
    usesProjectChecks: true,
  });
  if (event.kind === 'start') {
    await session.begin(host.workspace);
    await cleanUp(host).catch(traced('Cleaning up'));
    return {};
  }
  const recorded = (check ? [] : (terms?.checks ?? [])).map((own) => ({ ...own, approved: true }));
  return answerStop(event, {
    host,
    session,
    checks: async () => (recorded.length > 0 ? recorded : ((await host.checks?.())?.checks ?? [])),
    seconds: timeout,
    signal: interruption(),
  });
}

async function answerOnce(event: HookEvent, flags: HookFlags): Promise<StopAnswer> {
  const home = flags.home ?? defaultHome();
  const session = event.kind === 'other' ? undefined : await OtherSession.open(home, event.session);
  return session ? answerTo(event, session, home, flags).finally(session.release) : {};
}

/** A fault of the hook's own is told to the user, and never holds the agent up. */
export async function hook(flags: HookFlags): Promise<number> {
  const event = parseEvent(process.stdin.isTTY ? '' : await text(process.stdin));
  const { reason, line } = await answerOnce(event, flags).catch((error): StopAnswer => {
    trace('Answering a hook', error);
    const what =
      event.kind === 'start' ? 'The start of this session is not recorded.' : 'Nothing is proved.';
    return { line: `${what} ${oneLine(messageOf(error), 400)}` };
  });
  const told = line && `Redline: ${line}`;
  if (told) stderr.line(told);
  const answer = reason ? event.agent.sendBack(reason) : told ? event.agent.tell(told) : {};
  stdout.line(JSON.stringify(redactValue(answer)));
  return EXIT_STATUS.finished;
}
