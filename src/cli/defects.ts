import type { Finding } from '../chat/events';
import { NoChanges } from '../session/defects';
import { submit } from '../session/slash';
import { inLine } from '../util/text';
import { EXIT_STATUS, onInterrupt } from './exit';
import { type AgentFlags, optionsOf } from './flags';
import { printChat, printJson } from './printer';
import { withSession } from './session';
import { stderr, stdout } from './terminal';

interface DefectFlags extends AgentFlags {
  base?: string;
  failOn: Finding['severity'] | 'never';
  json?: boolean;
}

const SEVERITIES = ['low', 'medium', 'high', 'never'];

export function findDefects({ base = '', failOn, json, ...flags }: DefectFlags): Promise<number> {
  return withSession(optionsOf(flags), async (session) => {
    const { chat } = session;
    if (json) printJson(chat);
    else printChat(chat, { printsDiffs: false });
    onInterrupt(() => session.stop());
    const ending = await submit(session, `/review ${base}`).catch((error) => {
      if (!(error instanceof NoChanges)) throw error;
      stderr.line(error.message);
    });

    const findings = chat.events.flatMap((event) =>
      event.type === 'finding' ? event.finding : [],
    );
    for (const { path, line, severity, message } of json ? [] : findings) {
      stdout.line(inLine(`${path}:${line}: ${severity}: ${message}`));
    }
    const fails = findings.some(
      ({ severity }) => SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(failOn),
    );
    return fails ? EXIT_STATUS.failed : EXIT_STATUS[ending?.outcome ?? 'finished'];
  });
}
