import { isUtf8 } from 'node:buffer';
import { lstat, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { parseJsonc } from '../text/jsonc';
import { ifMissing, Problem } from '../util/errors';
import { load } from '../util/lazy/load';
import { pruneEmptyFolders } from '../workspace/disk';
import { isOwnHook, type OtherAgent } from './agents';

const HookEntry = z.looseObject({ hooks: z.array(z.unknown()).optional() });
const WithHooks = z.looseObject({ hooks: z.record(z.string(), z.array(HookEntry)).optional() });

type JsonPath = (string | number)[];

/** An agent's settings, edited in place so that their comments and layout stay. */
class SettingsText {
  constructor(
    public text: string,
    private readonly file: string,
  ) {}

  get value(): z.infer<typeof WithHooks> {
    const parsed = WithHooks.safeParse(parseJsonc(this.text, this.file));
    if (parsed.success) return parsed.data;
    throw new Problem(
      `The hooks in ${this.file} are not lists by event. Mend the file, and try again.`,
    );
  }

  /** Without a value, this removes what is at the path. */
  set(path: JsonPath, value?: unknown): void {
    const { applyEdits, modify } = load('jsonc');
    const indent = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length };
    this.text = applyEdits(this.text, modify(this.text, path, value, { formattingOptions }));
  }

  /** Removes a list or an object that has become empty, unless a comment would go with it. */
  removeIfEmpty(path: string[], value: object | undefined): void {
    const { text } = this;
    const comments = (): number => this.text.length - load('jsonc').stripComments(this.text).length;
    const before = comments();
    if (value && Object.keys(value).length === 0) this.set(path);
    if (comments() < before) this.text = text;
  }

  /** The library's own removal of a last item takes one character too few, unless white space follows. */
  private removeItem(list: JsonPath, index: number): void {
    const { findNodeAtLocation, parseTree } = load('jsonc');
    const tree = parseTree(this.text);
    const items = (tree && findNodeAtLocation(tree, list)?.children) ?? [];
    const [from, to] = [items[index - 1], items[index]].map(
      (item) => item && item.offset + item.length,
    );
    if (from && index === items.length - 1)
      this.text = this.text.slice(0, from) + this.text.slice(to);
    else this.set([...list, index]);
  }

  /** The user may have put a hook of their own into the same group, and that one stays. */
  removeOwn(event: string): void {
    const entries = this.value.hooks?.[event] ?? [];
    for (const [index, entry] of [...entries.entries()].reverse()) {
      if (isOwnHook(entry)) this.removeItem(['hooks', event], index);
      else {
        for (const [inner, hook] of [...(entry.hooks ?? []).entries()].reverse())
          if (isOwnHook(hook)) this.removeItem(['hooks', event, index, 'hooks'], inner);
      }
    }
  }
}

/** Returns whether the file has changed. */
async function edit(
  root: string,
  agent: OtherAgent,
  change: (settings: SettingsText) => void,
): Promise<boolean> {
  const file = join(root, agent.file);
  const bytes = (await readFile(file).catch(ifMissing)) ?? Buffer.alloc(0);
  if (!isUtf8(bytes)) throw new Problem(`${file} is not in UTF-8. Save it so, and try again.`);
  const stored = bytes.toString();
  const empty = `${JSON.stringify(agent.preamble, null, 2)}\n`;
  const mark = stored.startsWith('\ufeff') ? '\ufeff' : '';
  const before = stored.trim() ? stored.slice(mark.length) : empty;
  const settings = new SettingsText(before, file);
  change(settings);
  if (settings.text === before) return false;
  const isBare = settings.text.replace(/\s/g, '') === JSON.stringify(agent.preamble);
  if (isBare && (await lstat(file)).isFile()) {
    await rm(file);
    await pruneEmptyFolders(file, root);
  } else {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, mark + settings.text);
  }
  return true;
}

export function addHook(root: string, agent: OtherAgent, command: string): Promise<boolean> {
  const entry = agent.entry(command);
  return edit(root, agent, (settings) => {
    for (const event of agent.events) {
      if (isDeepStrictEqual(settings.value.hooks?.[event]?.filter(isOwnHook), [entry])) continue;
      settings.removeOwn(event);
      settings.set(['hooks', event, -1], entry);
    }
  });
}

export function removeHook(root: string, agent: OtherAgent): Promise<boolean> {
  return edit(root, agent, (settings) => {
    for (const event of Object.keys(settings.value.hooks ?? {})) {
      const { text } = settings;
      settings.removeOwn(event);
      if (settings.text === text) continue;
      settings.removeIfEmpty(['hooks', event], settings.value.hooks?.[event]);
      settings.removeIfEmpty(['hooks'], settings.value.hooks);
    }
  });
}

export async function hasHook(root: string, agent: OtherAgent): Promise<boolean> {
  const text = await readFile(join(root, agent.file), 'utf8').catch(ifMissing);
  const { hooks = {} } = WithHooks.safeParse(load('jsonc').parse(text ?? '')).data ?? {};
  return Object.values(hooks)
    .flat()
    .some((entry) => (entry.hooks ?? [entry]).some(isOwnHook));
}
