import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ASSUMED_TOKENS, ContextWindow } from '../agent/context-window';
import type { Model } from '../model/model';
import { sha256 } from '../util/hash';
import { writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import type { Session } from './session';

/** The session's window for this model, with what the server and the user now say of it. */
export async function windowFor(
  session: Session,
  model: Model,
  signal: AbortSignal,
): Promise<ContextWindow> {
  const stated = session.host.settings().contextWindow;
  const found = await model.contextWindow(signal);
  if (session.window?.model !== model.name) session.window = new ContextWindow(model.name);
  session.window.state(found, stated);
  if (found === undefined && stated === undefined) await tellOfAssumption(session, model.name);
  return session.window;
}

/** Once for each model, and not in every chat. An empty file remembers it. */
async function tellOfAssumption({ host, chat }: Session, model: string): Promise<void> {
  const mark = join(host.home, 'assumed-windows', sha256(model).slice(0, 16));
  if (existsSync(mark)) return;
  chat.emit({
    type: 'notice',
    text: `The context window of ${model} is not known, so ${ASSUMED_TOKENS / 1000}k tokens are assumed. Set it with redline.contextWindow or --context-window.`,
    offer: 'set-window',
  });
  await writeWhole(mark, '').catch(traced('Remembering a notice'));
}
