/** What a model's name says about it, at its maker or behind any gateway. */
export interface Family {
  /** `gpt` includes the o-series, but not gpt-oss, whose weights are open. */
  name: 'gpt' | 'claude' | 'gemini' | 'deepseek' | 'qwen' | undefined;
  /** The version is a number such as 4.5, 0 for the o-series, or undefined if the name has none. */
  version: number | undefined;
}

const NAMES: [Family['name'], RegExp][] = [
  ['gpt', /(?:^|[/._:-])(?:gpt-?(\d)(?:\.?(\d))?|o[134](?=$|[-:])|codex)/],
  ['claude', /claude(?:-[a-z]+)?(?:-(\d)(?:[.-](\d)(?!\d))?)?/],
  ['gemini', /gemini(?:-(\d)(?:\.(\d))?)?/],
  ['deepseek', /deepseek/],
  ['qwen', /qwen/],
];

const families = new Map<string, Family>();

export function familyOf(model: string): Family {
  const family = families.get(model) ?? readName(model);
  families.set(model, family);
  return family;
}

function readName(model: string): Family {
  for (const [name, pattern] of NAMES) {
    const [found, major, minor = '0'] = pattern.exec(model.toLowerCase()) ?? [];
    if (!found) continue;
    return {
      name,
      version: major ? Number(`${major}.${minor}`) : /o\d$/.test(found) ? 0 : undefined,
    };
  }
  return { name: undefined, version: undefined };
}

/** Only its maker runs a closed model, so its window and price are the same everywhere. */
export function isClosed({ name }: Family): boolean {
  return name === 'gpt' || name === 'claude' || name === 'gemini';
}

/** Whether the model was trained to edit with `apply_patch`. */
export function expectsPatches(model: string): boolean {
  const { name, version = 5 } = familyOf(model);
  return name === 'gpt' && (version >= 4.1 || /o4-mini/.test(model));
}

export function canReason(model: string): boolean {
  const { name, version = 5 } = familyOf(model);
  if (name === 'gpt') return version === 0 || (version >= 5 && !/-chat/.test(model));
  return (name === 'claude' && version >= 3.7) || (name === 'gemini' && version >= 2.5);
}
