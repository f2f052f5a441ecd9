import { programName, type Word } from '../../exec/shell/script';

export interface Pattern {
  /** Tested against the program's name and its operands, without flags: `git push origin`. */
  line: RegExp;
  /** One flag from each group must be there. */
  flags?: string[][];
  unless?: string[];
}

export interface Rule {
  name: string;
  /** `careful` asks even under a broad prefix. `online` matters only inside a sandbox. */
  level: 'deny' | 'careful' | 'online';
  /** It reaches beyond the workspace, so a sandbox blocks it. */
  reachesOut?: boolean;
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

export function shapeOf([program, ...rest]: Word[]): Shape {
  const name = programName(program);
  const args = (name === 'git' ? withoutGitOptions(rest) : rest).map(({ text }) => text);
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const isFlag = (arg: string, index: number): boolean =>
    index < end && /^(-.|\/[a-z]$)/i.test(arg);
  return {
    line: [name, ...args.filter((arg, index) => !isFlag(arg, index))].join(' '),
    flags: args.filter(isFlag),
  };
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

export function matchesRule(rule: Rule, shape: Shape): boolean {
  return rule.patterns.some(
    ({ line, flags = [], unless = [] }) =>
      line.test(shape.line) &&
      flags.every((group) => hasAny(shape, group)) &&
      !hasAny(shape, unless),
  );
}

/** Whether other flags would make the rule match. */
export function dependsOnFlags(rule: Rule, shape: Shape): boolean {
  return rule.patterns.some(({ line, flags }) => flags && line.test(shape.line));
}
