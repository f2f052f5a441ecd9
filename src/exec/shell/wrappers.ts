import type { Dialect } from './quote';
import { type Invocation, programName, type Word, type WordOrigin } from './script';

/** What a command that runs other commands will run. */
export interface Wrapped {
  /** The wrapper does nothing of its own, so only what it runs needs to be allowed. */
  transparent: boolean;
  /** Allowing the wrapper, as in `npx vitest`, also allows what it runs. */
  vouches?: boolean;
  commands?: Word[][];
  script?: { word: Word; dialect: Dialect };
  assigns?: string[];
}

interface Prefix {
  /** Matches the options that take the next word as their value. */
  valued?: RegExp;
  /** This many words before the command are not options, such as a duration. */
  operands?: number;
  transparent: boolean;
}

const PREFIXES: Record<string, Prefix> = {
  env: { valued: /^(-[uC]|--unset|--chdir)$/, transparent: true },
  command: { transparent: true },
  builtin: { transparent: true },
  exec: { valued: /^-a$/, transparent: true },
  nohup: { transparent: true },
  time: { valued: /^(-f|--format)$/, transparent: true },
  nice: { valued: /^(-n|--adjustment)$/, transparent: true },
  ionice: { valued: /^-[cn]$/, transparent: true },
  stdbuf: { valued: /^-[ioe]$/, transparent: true },
  setsid: { transparent: true },
  coproc: { transparent: true },
  busybox: { transparent: true },
  timeout: { valued: /^(-[ks]|--signal|--kill-after)$/, operands: 1, transparent: true },
  xargs: {
    valued: /^(-[IEadLnPs]|--max-(args|procs|lines|chars)|--delimiter|--arg-file)$/,
    transparent: true,
  },
  sudo: { valued: /^(-[ugphCDRT]|--user|--group)$/, transparent: false },
  doas: { valued: /^-[uC]$/, transparent: false },
  flock: { valued: /^-[wE]$/, operands: 1, transparent: false },
  taskset: { operands: 1, transparent: false },
  strace: { valued: /^-[oep]$/, transparent: false },
  parallel: { valued: /^-j$/, transparent: false },
  'cross-env': { transparent: false },
  npx: { valued: /^(-p|--package)$/, transparent: false },
  bunx: { transparent: false },
  uvx: { valued: /^--(from|with)$/, transparent: false },
};
const RUNNERS =
  /^((npm|pnpm|yarn|bundle) (exec|dlx)|(uv|poetry|pipenv|pdm|conda) run|python[\d.]* -m)$/;
const SHELLS = /^(ba|da|z|k|a|fi)?sh$/;

function afterPrefix(
  args: Word[],
  { valued, operands = 0 }: Omit<Prefix, 'transparent'>,
): Pick<Wrapped, 'commands' | 'assigns'> {
  const assigns: string[] = [];
  let [index, skipped] = [0, 0];
  for (let word = args[0]; word; word = args[++index]) {
    const name = /^(\w+)=/.exec(word.text)?.[1];
    if (name) assigns.push(name);
    else if (word.text.startsWith('-')) index += valued?.test(word.text) ? 1 : 0;
    else if (skipped++ >= operands) break;
  }
  return { assigns, commands: index < args.length ? [args.slice(index)] : [] };
}

/** A script of no words is one that cannot be read. */
function asScript(words: Word[], dialect: Dialect = 'posix'): Wrapped['script'] {
  const text = words.map((word) => word.text).join(' ');
  return {
    dialect,
    word: {
      text,
      computed: (words.length === 0 || words.some((word) => word.computed)) && 'environment',
    },
  };
}

function unwrapShell(args: Word[], input: Word | undefined): Wrapped | undefined {
  const [operand] = afterPrefix(args, { valued: /^[-+]\w*[oO]$/ }).commands?.[0] ?? [];
  const flagAt = args.findIndex(({ text }) => /^-[a-z]*c[a-z]*$/.test(text));
  const hasScript =
    flagAt !== -1 &&
    (!operand || flagAt < args.indexOf(operand) || /^\w+=/.test(args[flagAt + 1]?.text ?? ''));
  if (hasScript) {
    const script = args.slice(flagAt + 1).find(({ text }) => !text.startsWith('-'));
    return {
      transparent: flagAt === 0 && !/[xv]/.test(args[0]?.text ?? ''),
      script: asScript(script ? [script] : []),
    };
  }
  const readsInput =
    !operand || operand.computed || /^\/(dev|proc)\//.test(operand.text) || args[0]?.text === '-s';
  return readsInput && args[0]?.text !== '--version'
    ? { transparent: args.length === 0, script: asScript(input && !operand ? [input] : []) }
    : undefined;
}

/** A word with the mark in it is known only at run time. A script stays readable, as a name is no code. */
function withInput(words: Word[], mark: string, origin: WordOrigin): Word[] {
  const isScript = (index: number): boolean =>
    origin === 'names' && /^-[a-z]*c$/.test(words[index - 1]?.text ?? '');
  return words.map((word, index) => {
    if (!word.text.includes(mark)) return word;
    return isScript(index)
      ? { ...word, text: word.text.replaceAll(mark, '$(find)') }
      : { ...word, computed: origin };
  });
}

function unwrapXargs(args: Word[], words: Word[], origin: WordOrigin): Word[] {
  const own = args.slice(0, args.length - words.length).map(({ text }) => text);
  const at = own.findIndex((text) => /^(-I|-i|--replace)/.test(text));
  if (at === -1) return [...words, { text: '<input>', computed: origin }];
  const mark = own[at] === '-I' ? own[at + 1] : own[at]?.replace(/^(-I|-i|--replace=?)/, '');
  return withInput(words, mark || '{}', origin);
}

function unwrapFind(args: Word[]): Wrapped {
  const commands = args.flatMap(({ text }, index) => {
    if (!/^-(exec|ok)(dir)?$/.test(text)) return [];
    const rest = args.slice(index + 1);
    const end = rest.findIndex((word) => word.text === ';' || word.text === '+');
    return [withInput(end === -1 ? rest : rest.slice(0, end), '{}', 'names')];
  });
  return { transparent: false, commands };
}

function unwrapPrefix(
  name: string,
  args: Word[],
  prefix: Prefix,
  piped: WordOrigin,
): Wrapped | undefined {
  const scriptAt = args.findIndex(({ text }) =>
    (name === 'env' ? /^(-\w*S|--split-string)/ : /^-c$/).test(text),
  );
  const inner = afterPrefix(args, prefix);
  const isOwnOption =
    scriptAt !== -1 &&
    (name === 'flock' || scriptAt < args.length - (inner.commands?.[0]?.length ?? 0));
  if (isOwnOption && ['env', 'npx', 'flock'].includes(name)) {
    const isSeparate = /^(-\w*S|--split-string|-c)$/.test(args[scriptAt]?.text ?? '');
    return { transparent: false, script: asScript(isSeparate ? args.slice(scriptAt + 1) : []) };
  }
  if (!inner.commands?.length || (name === 'command' && /^-[vV]$/.test(args[0]?.text ?? ''))) {
    return undefined;
  }
  const commands =
    name === 'xargs'
      ? inner.commands.map((words) => unwrapXargs(args, words, piped))
      : inner.commands;
  const own = args.slice(0, args.length - (inner.commands[0]?.length ?? 0));
  const movesOrReads =
    /^(env|xargs)$/.test(name) && own.some(({ text }) => /^(-\w*[Ca]|--ch|--arg-f)/.test(text));
  const writesFile = name === 'time' && args.some(({ text }) => /^(-o|--output)/.test(text));
  return {
    ...inner,
    commands,
    transparent: prefix.transparent && !writesFile && !movesOrReads,
    vouches: !prefix.transparent,
  };
}

export function unwrap({
  words: [program, ...args],
  input,
  piped = 'output',
}: Omit<Invocation, 'text'>): Wrapped | undefined {
  const name = programName(program);
  const prefix = Object.hasOwn(PREFIXES, name) ? PREFIXES[name] : undefined;
  if (prefix) return unwrapPrefix(name, args, prefix, piped);
  if (SHELLS.test(name)) return unwrapShell(args, input);
  if (RUNNERS.test(`${name} ${args[0]?.text}`)) {
    return { transparent: false, vouches: true, ...afterPrefix(args.slice(1), {}) };
  }
  const after = (flag: RegExp): Word[] =>
    args.slice(args.findIndex(({ text }) => flag.test(text)) + 1);
  switch (name) {
    case 'find':
      return unwrapFind(args);
    case 'git': {
      const runs = args[0]?.text === 'submodule' && args.some(({ text }) => text === 'foreach');
      return runs
        ? {
            transparent: false,
            script: asScript(afterPrefix(after(/^foreach$/), {}).commands?.[0] ?? []),
          }
        : undefined;
    }
    case 'eval':
      return { transparent: true, script: asScript(args) };
    case 'trap':
      return { transparent: false, script: asScript(args.slice(0, 1)) };
    case 'watch':
      return {
        transparent: false,
        script: asScript(afterPrefix(args, { valued: /^-n$/ }).commands?.[0] ?? []),
      };
    case 'alias':
    case 'iex':
    case 'invoke-expression':
      return { transparent: false, script: asScript([]) };
    case 'cmd':
      return { transparent: false, script: asScript(after(/^\/[ck]$/i)) };
    case 'pwsh':
    case 'powershell': {
      const isEncoded = args.some(({ text }) => /^-e(c|n\w*)?$/i.test(text));
      if (args.some(({ text }) => /^-f(ile)?$/i.test(text))) return undefined;
      const script = asScript(isEncoded ? [] : after(/^-c(ommand)?$/i), 'powershell');
      return { transparent: false, script };
    }
    default:
      return undefined;
  }
}
