import * as z from 'zod';
import { argumentsIn, type ToolCall } from '../model/model';
import { type FilePatch, parsePatch } from '../text/patch-format';
import { patchText, sideOf } from '../text/patch-text';
import { Problem } from '../util/errors';
import { ABSENT } from '../workspace/workspace';
import type { Files } from './files';
import type { ToolOutput } from './output';
import { defineTool } from './tool';

const PATHS = /^\*\*\* (?:Add|Delete|Update) File: *(.+)$/gm;
const PATH_STARTS = /^\*\*\* (?:(?:Add|Delete|Update) File|Move to): *(?!\/)(?=\S)/gm;
const IN_SHELL =
  /^\s*(?:cd ([\w./-]+) *&& *)?apply_?patch\s+<<-?\s*(['"]?)(\w+)\2[ \t]*\r?\n([\s\S]*)\n\3\s*$/;

type Update = Extract<FilePatch, { action: 'Update' }>;

async function update({ path, hunks, movesTo }: Update, files: Files): Promise<ToolOutput> {
  const file = await files.openExisting(path, 'change');
  if (hunks.length > 0)
    files.knowledge.requireRead(
      file,
      hunks.map((hunk) => sideOf(hunk, '+')),
    );
  const text = patchText(file.text, hunks);
  const stays = (to: string): boolean =>
    files.resolve(to, 'change') === file.path && !files.respelt(to, file.path);
  if (!movesTo || stays(movesTo)) return files.propose(file, text);

  const { state: base } = await files.openToRemove(path);
  const target = await files.vacancy(movesTo, file.path);
  const next = text === file.text ? base : (files.propose(file, text).changes?.[0]?.next ?? base);
  return {
    text: '',
    changes: [
      { path: file.path, base, next: ABSENT },
      { path: target, base: ABSENT, next },
    ],
    seen: files.knowledge.after(file, { path: target, state: next, text }),
  };
}

async function propose(patch: FilePatch, files: Files): Promise<ToolOutput> {
  if (patch.action === 'Update') return update(patch, files);
  if (patch.action === 'Add')
    return files.proposeWhole(await files.open(patch.path, 'change'), patch.text);
  const { path, state } = await files.openToRemove(patch.path);
  return { text: '', changes: [{ path, base: state, next: ABSENT }] };
}

/** Models update one file in several sections, and replace one by deleting and adding it. */
function oneForEachFile(patches: FilePatch[]): FilePatch[] {
  const byPath = new Map<string, FilePatch>();
  for (const patch of patches) {
    const earlier = byPath.get(patch.path);
    if (earlier?.action === 'Update' && patch.action === 'Update' && !earlier.movesTo) {
      byPath.set(patch.path, { ...patch, hunks: [...earlier.hunks, ...patch.hunks] });
    } else if (!earlier || (earlier.action === 'Delete' && patch.action === 'Add')) {
      byPath.set(patch.path, patch);
    } else {
      throw namedTwice(patch.path);
    }
  }
  return [...byPath.values()];
}

function namedTwice(path: string): Problem {
  return new Problem(`The patch names ${path} twice. Give each file once. Nothing was changed.`);
}

export const applyPatch = defineTool({
  name: 'apply_patch',
  description:
    'Edit, add, move or delete files. Read a file before you update it. The patch goes in input:\n' +
    '*** Begin Patch\n*** Update File: path\n*** Move to: optional/new/path\n@@ optional line above, such as a function head\n' +
    ' context\n-old\n+new\n*** Add File: path\n+line\n*** Delete File: path\n*** End Patch',
  schema: z.object({ input: z.string() }),
  mend: ({ patch, ...args }) => ({ input: patch, ...args }),
  inScratchpad({ input }, scratchpad) {
    const paths = [...input.matchAll(PATHS)].map(([, path]) => scratchpad.pathOf(path?.trim()));
    if (paths.length === 0 || paths.includes(undefined)) return undefined;
    return {
      input: input.replace(PATHS, (line, path) => line.replace(path, () => paths.shift() ?? '')),
    };
  },
  affects: 'change',
  icon: 'edit',
  title: ({ input }) =>
    `Edit ${[...new Set([...input.matchAll(PATHS)].map(([, path]) => path?.trim()))].join(', ')}`.trim(),
  isOffered: ({ patches }) => patches,
  async run({ input }, { files }) {
    const output: Required<Pick<ToolOutput, 'text' | 'changes' | 'seen'>> = {
      text: '',
      changes: [],
      seen: {},
    };
    for (const patch of oneForEachFile(parsePatch(input))) {
      const { changes = [], seen } = await propose(patch, files).catch((error) => {
        if (error instanceof Problem)
          error.message = `Nothing was changed. ${patch.path}: ${error.message}`;
        throw error;
      });
      for (const change of changes) {
        const clashes = ({ path }: { path: string }): boolean =>
          `${path}/`.startsWith(`${change.path}/`) || change.path.startsWith(`${path}/`);
        if (output.changes.some(clashes)) throw namedTwice(change.path);
        output.changes.push(change);
      }
      Object.assign(output.seen, seen);
    }
    return output;
  },
});

/** GPT models also send a patch without JSON around it, or as a shell command, as they were trained to. */
export function asPatchCall(call: ToolCall): ToolCall {
  if (!call.arguments.includes('*** Begin Patch')) return call;
  const isBare = call.name === applyPatch.name && call.arguments.trimStart().startsWith('***');
  const command =
    call.name === 'execute_command' ? argumentsIn(call.arguments)?.command : undefined;
  const [, folder, , , script] = IN_SHELL.exec(String(command)) ?? [];
  const input = isBare
    ? call.arguments
    : folder
      ? script?.replace(PATH_STARTS, `$&${folder}/`)
      : script;
  return input
    ? { id: call.id, name: applyPatch.name, arguments: JSON.stringify({ input }) }
    : call;
}
