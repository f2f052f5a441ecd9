import { programName, type Word } from '../../exec/shell/script';

export interface Pattern {
  /** This is tested against the program's name and operands, without flags: `git push origin`. */
  line: RegExp;
  /** One flag from each group must be there. */
  flags?: string[][];
  unless?: string[];
}

export interface CommandRule {
  name: string;
  /** `careful` asks even under a broad prefix. `online` matters only inside a sandbox. */
  level: 'deny' | 'careful' | 'online';
  /** The command reaches beyond the workspace, so a sandbox blocks it. */
  reachesOut?: boolean;
  /** The command can harm only the checkout, which in a sandboxed draft is not the real one. */
  staysInCheckout?: boolean;
  reason: string;
  patterns: Pattern[];
  matches: string[];
  spares: string[];
}

const GIT_VALUED_OPTIONS = /^(-[Cc]|--git-dir|--work-tree|--namespace|--config-env)$/;

function withoutGitOptions(args: Word[]): Word[] {
  let index = 0;
  while (args[index]?.text.startsWith('-')) {
    index += GIT_VALUED_OPTIONS.test(args[index]?.text ?? '') ? 2 : 1;
  }
  return args.slice(index);
}

export interface Shape {
  line: string;
  flags: string[];
}

// The values of these flags are names and messages, which say nothing of what the command does.
const VALUED: [program: RegExp, flag: RegExp][] = [
  [/^git$/, /^(--(message|author|date|push-option|exclude)|-o)$/],
  [
    /^(npm|pnpm|yarn|bun|lerna)$/,
    /^(--(workspace|prefix|filter|cwd|dir|scope|registry|tag|loglevel)|-[CF])$/,
  ],
  [/^npm$/, /^-w$/],
  [
    /^(make|just|cargo|mvnw?|gradlew?)$/,
    /^(-[Cfpx]|-pl|--(directory|file|package|manifest-path|tests))$/,
  ],
  [/^(kubectl|helm)$/, /^(-n|--(namespace|context|kubeconfig|kube-context))$/],
  [/^(touch|chmod|truncate)$/, /^(-r|--reference)$/],
];

export function shapeOf([program, ...rest]: Word[]): Shape {
  const name = programName(program);
  const all = (name === 'git' ? withoutGitOptions(rest) : rest).map(({ text }) => text);
  const takesMessage = name === 'git' && /^(stash|commit|tag|merge)$/.test(all[0] ?? '');
  const isValued = (flag = ''): boolean =>
    (takesMessage && /^-[a-z]*m$/.test(flag)) ||
    VALUED.some(([programs, flags]) => programs.test(name) && flags.test(flag));
  const args = all.filter((_, index) => !isValued(all[index - 1]));
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const isFlag = (arg: string, index: number): boolean =>
    index < end && /^(-.|\/[a-z]$)/i.test(arg);
  // One operand stays one word of the line.
  const operands = args
    .filter((arg, index) => !isFlag(arg, index))
    .map((arg) => arg.replace(/\s/g, '_'));
  return { line: [name, ...operands].join(' '), flags: args.filter(isFlag) };
}

/** Short flags may be clustered, and long ones abbreviated: with two dashes, or PowerShell's one. */
function spells(given: string, wanted: string): boolean {
  if (/^-\w$/.test(wanted)) return /^-\w+$/.test(given) && given.includes(wanted.charAt(1));
  const name = given.toLowerCase().replace(/[=:].*/, '');
  return name.length >= (wanted.startsWith('--') ? 3 : 2) && wanted.startsWith(name);
}

function hasAny({ flags }: Shape, wanted: string[]): boolean {
  return flags.some((given) => wanted.some((flag) => spells(given, flag)));
}

export function matchesRule(rule: CommandRule, shape: Shape): boolean {
  return rule.patterns.some(
    ({ line, flags = [], unless = [] }) =>
      line.test(shape.line) &&
      flags.every((group) => hasAny(shape, group)) &&
      !hasAny(shape, unless),
  );
}

/** Whether other flags would make the rule match. */
export function dependsOnFlags(rule: CommandRule, shape: Shape): boolean {
  return rule.patterns.some(({ line, flags }) => flags && line.test(shape.line));
}
