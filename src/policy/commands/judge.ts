import type { Isolation } from '../../exec/place';
import { parseBash } from '../../exec/shell/bash';
import { programName, type Word } from '../../exec/shell/script';
import { type Dialect, type Part, type Survey, survey } from '../../exec/shell/survey';
import type { Policy } from '../policy';
import { allowedBy, type Ruling, strictest } from '../ruling';
import { CAUTIONS } from './cautions';
import { DENIALS, SYSTEM_PATH } from './denials';
import { dependsOnFlags, matchesRule, type Rule, shapeOf } from './rule';

export interface Circumstances {
  policy: Pick<Policy, 'mode' | 'allow' | 'lifted'>;
  dialect: Dialect;
  isolation: Isolation;
  /** What the user should know about where the command runs. */
  caveat: string;
  isSecret(path: string): boolean;
}

const HARMLESS_VARIABLE =
  /^(CI|DEBUG|LANG|LC_\w+|TZ|NO_COLOR|FORCE_COLOR|NODE_ENV|RUST_(LOG|BACKTRACE)|(?!npm_|\w*proxy)[a-z_]\w*)$/;
const NOWHERE = /^(\/dev\/(null|stdout|stderr)|\$null)$/;
const GIT_RUNS_CONFIG =
  /^(alias\.|core\.(pager|editor|sshcommand|fsmonitor|hookspath)|diff\.external|include)/i;
// For these the first word says too little to be worth allowing.
const HAS_SUBCOMMANDS =
  /^(git|npm|npx|pnpm|yarn|bun|cargo|go|docker|kubectl|make|uv|poetry|pip3?|python[\d.]*|node|dotnet|gh|(ba)?sh)$/;

const UNCLEAR: Ruling = {
  action: 'ask-person',
  rule: 'unclear',
  reason: 'What it runs cannot be told from its text.',
};

function suggestPrefix(words: Word[]): string {
  const isTwoLevel = /^(run|exec|-m)$/.test(words[1]?.text ?? '');
  const length = HAS_SUBCOMMANDS.test(programName(words[0])) ? (isTwoLevel ? 3 : 2) : 1;
  const quote = ({ text }: Word): string =>
    /^[\w./:=@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
  return words.slice(0, length).map(quote).join(' ');
}

async function prefixWords(prefix: string): Promise<Word[]> {
  if (/['"]/.test(prefix)) return (await parseBash(prefix)).commands[0] ?? [];
  const words = prefix.trim().split(/\s+/);
  return words.map((text) => ({ text, computed: false }));
}

function startsWith(words: Word[], prefix: Word[]): boolean {
  return (
    prefix.length > 0 &&
    prefix.every(({ text }, index) => words[index]?.text === text && !words[index].computed)
  );
}

/** Judges the parts of one command line. */
class Judge {
  private readonly denials: Rule[];
  /** Nothing that the command does can outlast a rejected draft. */
  private readonly isContained: boolean;

  constructor(
    private readonly facts: Circumstances,
    private readonly prefixes: Word[][],
  ) {
    this.denials = DENIALS.filter(({ name }) => !facts.policy.lifted.includes(name));
    this.isContained = facts.isolation === 'contained';
  }

  *rulings({ parts, writes, reads, assigns, unclear }: Survey): Generator<Ruling> {
    if (unclear) yield UNCLEAR;
    for (const part of parts) yield* this.part(part, parts);
    const systemRule = this.denials.find(({ name }) => name === 'system-config');
    if (systemRule && writes.some(({ text }) => SYSTEM_PATH.test(text))) {
      yield this.deny(systemRule);
    }
    if (this.isContained) return;

    const written = writes.find(({ text }) => !NOWHERE.test(text));
    if (written) yield this.ask('redirect', `It writes to ${written.text}.`);
    const variable = assigns.find((name) => !HARMLESS_VARIABLE.test(name));
    if (variable) {
      yield this.ask('variable', `It sets ${variable}, which can change what a command does.`);
    }
    const secret = [...reads, ...parts.flatMap(({ words }) => words)].find(({ text }) =>
      this.facts.isSecret(text),
    );
    if (secret) {
      yield this.ask('secret-file', `It names ${secret.text}, which is hidden from the agent.`);
    }
  }

  network(rule: string, reason: string): Ruling {
    if (this.facts.policy.mode === 'restricted') {
      return {
        action: 'deny',
        rule,
        reason: `${reason} Restricted mode allows nothing beyond the workspace.`,
      };
    }
    return {
      action: 'ask',
      rule,
      reason: `${reason} It would run on the draft, with access to the network.`,
      network: true,
    };
  }

  private *part({ words, needsAllowing }: Part, all: Part[]): Generator<Ruling> {
    const shape = shapeOf(words);
    for (const rule of this.denials) {
      if (matchesRule(rule, shape)) yield this.deny(rule);
    }
    if (this.isComputed(words)) yield UNCLEAR;

    for (const rule of CAUTIONS.filter((caution) => matchesRule(caution, shape))) {
      const isSandboxed = this.isContained || this.facts.policy.mode === 'restricted';
      if (rule.reachesOut && isSandboxed) {
        yield this.network(rule.name, rule.reason);
      } else if (rule.level === 'careful' && !this.isContained && !this.isNamed(rule, words, all)) {
        yield this.ask(rule.name, rule.reason);
      }
    }
    if (!needsAllowing || this.isContained) return;
    const prefix = this.prefixes.find((candidate) => startsWith(words, candidate));
    if (prefix) yield allowedBy(prefix.map(({ text }) => text).join(' '));
    else yield { ...this.ask('unlisted', ''), prefix: suggestPrefix(words) };
  }

  /** Whether a prefix spells the risky part out, as `npm publish` does and `npm` does not. */
  private isNamed(rule: Rule, words: Word[], all: Part[]): boolean {
    const enclosing = all.filter((part) => words[0] && part.words.includes(words[0]));
    return enclosing.some((outer) => {
      const offset = outer.words.indexOf(words[0] as Word);
      return this.prefixes.some(
        (prefix) =>
          startsWith(outer.words, prefix) && matchesRule(rule, shapeOf(prefix.slice(offset))),
      );
    });
  }

  /** The program is chosen at run time, or so are arguments that could make it a denied one. */
  private isComputed(words: Word[]): boolean {
    const [program, ...args] = words;
    if (!program || program.computed || /[*?]|\[.*\]|\{\}/.test(program.text)) return true;
    const shape = shapeOf(words);
    const isGit = programName(program) === 'git';
    if (isGit && args.some(({ text }) => GIT_RUNS_CONFIG.test(text))) return true;
    return args.some(({ computed, text }) => {
      const isSubcommand = isGit && shape.line.startsWith(`git ${text}`);
      return computed && (isSubcommand || this.denials.some((rule) => dependsOnFlags(rule, shape)));
    });
  }

  private ask(rule: string, reason: string): Ruling {
    return { action: 'ask', rule, reason: `${reason} ${this.facts.caveat}`.trim() };
  }

  private deny({ name, reason }: Rule): Ruling {
    return { action: 'deny', rule: name, reason };
  }
}

/** The strictest ruling on any part of a command is the ruling on all of it. */
export async function judgeCommand(
  command: { text: string; network: boolean },
  facts: Circumstances,
): Promise<Ruling> {
  const { policy, isolation } = facts;
  const judge = new Judge(facts, await Promise.all(policy.allow.map(prefixWords)));
  const rulings = [...judge.rulings(await survey(command.text, facts.dialect))];
  if (command.network && isolation === 'contained') {
    rulings.unshift(judge.network('network', 'It asks for the network.'));
  }
  const byDefault: Ruling =
    isolation === 'contained'
      ? { action: 'allow', rule: 'draft', reason: 'It can change only the draft.' }
      : { action: 'ask', rule: 'unlisted', reason: facts.caveat };
  const ruling = strictest(rulings[0] ?? byDefault, ...rulings);

  const lacksSandbox =
    policy.mode === 'restricted' && (isolation === 'none' || isolation === 'copy');
  if (lacksSandbox && ruling.action.startsWith('ask')) {
    const reason = `Without a sandbox, restricted mode runs only commands that a rule allows. ${facts.caveat}`;
    return { action: 'deny', rule: 'no-sandbox', reason };
  }
  return ruling;
}
