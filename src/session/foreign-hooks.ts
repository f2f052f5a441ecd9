import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Chat } from '../chat/chat';
import { workspaceFolder } from '../chat/store';
import { AGENT_FILES, isOwnHook } from '../hook/agents';
import type { Host } from '../host/host';
import { sha256 } from '../util/hash';
import { writeWhole } from '../util/stored';
import { oneLine, parseJson } from '../util/text';
import { readOptionalText } from '../workspace/read-text';

const WithHooks = z.object({ hooks: z.record(z.string(), z.unknown()) });

/** People rely on another agent's hooks to format or to guard, so each set that does not run here is named once. */
export async function tellOfHooks({ workspace, home, settings }: Host, chat: Chat): Promise<void> {
  for (const path of settings().trusted ? AGENT_FILES : []) {
    const { hooks = {} } =
      WithHooks.safeParse(parseJson((await readOptionalText(workspace, path)) ?? '')).data ?? {};
    const names = Object.keys(hooks).filter((name) => ![hooks[name]].flat().every(isOwnHook));
    if (names.length === 0) continue;
    const mark = join(
      workspaceFolder(home, workspace.roots),
      'named-hooks',
      sha256(path + JSON.stringify(hooks)).slice(0, 16),
    );
    if (existsSync(mark)) continue;
    chat.tellUser(
      `Redline does not run the hooks in ${path}: ${oneLine(names.join(', '), 200)}. For a formatter, set "format" in redline.json.`,
    );
    await writeWhole(mark, '');
  }
}
