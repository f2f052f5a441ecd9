import type { Isolation } from '../../exec/place';
import type { Dialect } from '../../exec/shell/quote';
import { literal, programName, type Word } from '../../exec/shell/script';
import { type ShellCommand, type Survey, survey } from '../../exec/shell/survey';
import { uniqueBy } from '../../util/lists';
import type { Policy } from '../policy';
import { allowedBy, type Objection, type Ruling } from '../ruling';
import { prefixWords, startsWith, suggestPrefix, wholeLineRule } from './allow-rules';
import { CAUTIONS } from './cautions';
import { DENIALS, SYSTEM_PATH } from './denials';
import { movesHistory } from './history';
import { whyNotALook } from './looking';
import { gitCouldShowHidden } from './looking-git';
import { meaningOf, removesOnlyScratch, sparesSources } from './meaning';
import { type CommandRule, dependsOnFlags, matchesRule, type Shape, shapeOf } from './rule';
import { beyond, NO_RULE } from './sight';
import { type Disk, WorkingDirs } from './working-dirs';

export interface CommandFacts {
  policy: Pick<Policy, 'mode' | 'allow' | 'lifted' | 'allowsLooking' | 'reviewsDrafts'>;
  dialect: Dialect;
  isolation: Isolation;
  holdsDraft: boolean;
  /** The sandbox leads to a service of the user's. */
  hasServices?: boolean;
  /** What the user should know about where the command runs. */
  caveat: string;
  isSecret(path: string): boolean;
  disk: Disk;
  /** The command starts in this folder. */
  cwd: string;
}

/** What one part of a line calls for. */
interface PartRuling extends Objection, Pick<Ruling, 'action' | 'rule' | 'network'> {
  prefix?: string;
}

const BY_STRICTNESS: Ruling['action'][] = ['allow', 'ask', 'ask-person', 'deny'];
const HARMLESS_VARIABLE =
  /^(CI|DEBUG|LANG|LC_\w+|TZ|NO_COLOR|FORCE_COLOR|NODE_ENV|RUST_(LOG|BACKTRACE)|(?!npm_|\w*proxy)[a-z_]\w*)$/;
const NOWHERE = /^(\/dev\/(null|stdout|stderr)|\$null)$/;
const GIT_RUNS_CONFIG =
  /^(alias\.|core\.(pager|editor|sshcommand|fsmonitor|hookspath)|diff\.external|include(if)?\.)(?!=(cat|true|false|:|\/dev\/null)?$)/i;
const GIVES_A_REVISION =
  /^"?\$\(git (merge-base|rev-parse(?! --show)|rev-list|describe|branch|tag|symbolic-ref)\b[^;&)]*\)"?$/;
const UNCLEAR = 'What it runs cannot be told from its text.';

/** Whether the command sets a git option that runs a program, for this call or for good. */
function configuresGit([program, ...args]: Word[], { line }: Shape): boolean {
  if (programName(program) !== 'git') return false;
  const command = args.findIndex(({ text }) => text === line.split(' ')[1]);
  const settings = /^git config (set )?\S+ \S/.test(line)
    ? args
    : args.slice(0, command === -1 ? undefined : command);
  return settings.some(({ text }) => GIT_RUNS_CONFIG.test(text.replace(/^--config-env=/, '')));
}

/** Judges the parts of one command line. */
class Judge {
  readonly findings: PartRuling[] = [];
  private readonly denials: CommandRule[];
  private readonly prefixes: Word[][];
  /** Nothing that the command does can outlast a rejected draft. */
  private readonly isContained: boolean;

  constructor(
    private readonly facts: CommandFacts,
    private readonly line: Survey,
    private readonly text: string,
  ) {
    this.denials = DENIALS.filter(({ name }) => !facts.policy.lifted.includes(name));
    this.prefixes = facts.policy.allow.map(prefixWords);
    this.isContained = facts.isolation === 'contained';
  }

  async judge(): Promise<void> {
    const { parts, writes, assigns, unclear, unreadable } = this.line;
    for (const part of unclear ? [this.text] : unreadable) this.cannotRead(part);
    const start = new WorkingDirs(this.facts.disk, [this.facts.cwd]);
    const allDirs = [start];
    for (const part of parts) {
      const dirs = allDirs.at(-1) ?? start;
      await this.judgePart(part, dirs);
      allDirs.push(dirs.after(part));
    }
    const systemRule = this.denials.find(({ name }) => name === 'system-config');
    for (const word of writes.filter(
      (file) => !NOWHERE.test(file.text) && !start.namesScratch(file),
    )) {
      const isSystems =
        SYSTEM_PATH.test(word.text) && !start.filesOf(word)?.every((file) => start.isOwn(file));
      if (systemRule && isSystems)
        this.add('deny', systemRule.name, `> ${word.text}`, systemRule.reason);
      else if (!this.isContained)
        this.add('ask', 'redirect', `> ${word.text}`, `It writes to ${word.text}.`);
    }
    if (this.isContained) return;
    // In front of `read`, IFS says only how a line is split.
    const variables = assigns.filter(
      (name) =>
        !HARMLESS_VARIABLE.test(name) && !(name === 'IFS' && /\bIFS= read\b/.test(this.text)),
    );
    for (const name of variables) {
      this.add(
        'ask',
        'variable',
        `${name}=`,
        `It sets ${name}, which can change what a command does.`,
      );
    }
    const reliesOnLooks = this.findings.some(({ rule }) => rule === 'look');
    for (const word of this.line.reads) {
      const why =
        this.secretAmong([word]) ??
        (reliesOnLooks ? allDirs.map((dirs) => beyond([word], dirs)).find(Boolean) : undefined);
      if (why) this.add('ask', 'secret-file', `< ${word.text}`, why);
    }
  }

  needsNetwork(rule: string, part: string, why: string): void {
    if (this.facts.policy.mode === 'restricted') {
      this.add('deny', rule, part, `${why} Restricted mode allows nothing beyond the workspace.`);
    } else {
      this.add('ask', rule, part, `${why} It would run on the draft, with access to the network.`, {
        network: true,
      });
    }
  }

  private async judgePart(part: ShellCommand, dirs: WorkingDirs): Promise<void> {
    const { words, text, needsAllowing } = part;
    const shape = await meaningOf(words, dirs);
    const isScratch = removesOnlyScratch(words, dirs);
    for (const rule of this.denials.filter((denial) => matchesRule(denial, shape))) {
      const isDraftsOwn =
        this.isContained &&
        (this.facts.policy.reviewsDrafts || (await sparesSources(words, shape, dirs)));
      if (!(rule.staysInCheckout && (isScratch || isDraftsOwn)))
        this.add('deny', rule.name, text, rule.reason);
    }
    if (this.isComputed(words, shape)) this.cannotRead(text);
    const loses = this.facts.holdsDraft && (await movesHistory(shape, dirs));
    if (loses) this.add('deny', 'draft-history', text, loses);

    const isSandboxed = this.isContained || this.facts.policy.mode === 'restricted';
    for (const rule of CAUTIONS.filter((caution) => matchesRule(caution, shape))) {
      if (rule.name === 'migrate' && this.isContained && this.facts.hasServices)
        this.add('ask', rule.name, text, `${rule.reason} Reject does not undo that.`);
      else if (rule.reachesOut && isSandboxed) this.needsNetwork(rule.name, text, rule.reason);
      else if (
        rule.level === 'careful' &&
        !this.isContained &&
        !isScratch &&
        !this.isNamed(rule, words)
      ) {
        this.add('ask', rule.name, text, rule.reason);
      }
    }
    if (this.isContained) return;
    const more = await this.whyNotALook(part, dirs);
    // A look has been judged by what its words mean, and a pattern may well be `.env`.
    const secret = more && (this.secretAmong(words) ?? (await this.hiddenInGit(part, shape, dirs)));
    if (secret) this.add('ask', 'secret-file', text, secret);
    if (!needsAllowing) return;
    const prefix = this.prefixes.find((candidate) => startsWith(words, candidate));
    if (prefix)
      this.add(
        'allow',
        allowedBy(prefix.map((word) => word.text).join(' ')).rule,
        text,
        'A rule allows it.',
      );
    else if (!more) this.add('allow', 'look', text, 'It only looks.');
    // A look that could go too far is no reason to allow that program for good.
    else
      this.add('ask', 'unlisted', text, more, {
        prefix: more === NO_RULE ? suggestPrefix(words) : undefined,
      });
  }

  private async whyNotALook(part: ShellCommand, dirs: WorkingDirs): Promise<string | undefined> {
    if (!this.facts.policy.allowsLooking) return NO_RULE;
    const why = await whyNotALook(part, this.line.parts, dirs);
    return (
      why ??
      (this.line.evaluates ? 'The line evaluates text that is known only when it runs.' : undefined)
    );
  }

  /** On a draft, git itself leaves hidden files out. */
  private async hiddenInGit(
    part: ShellCommand,
    shape: Shape,
    dirs: WorkingDirs,
  ): Promise<string | undefined> {
    if (this.facts.holdsDraft || !shape.line.startsWith('git ')) return undefined;
    const isLook = !(await whyNotALook(part, this.line.parts, dirs));
    return isLook ? undefined : gitCouldShowHidden(shape, dirs);
  }

  private secretAmong(words: Word[]): string | undefined {
    const secret = words.find(({ text }) => this.facts.isSecret(text));
    return secret && `It names ${secret.text}, which is hidden from the agent.`;
  }

  /**
   * Whether an allowed prefix spells the risky part out, as `npm publish` does and `npm` does not.
   */
  private isNamed(rule: CommandRule, words: Word[]): boolean {
    const enclosing = this.line.parts.filter((part) => words[0] && part.words.includes(words[0]));
    return enclosing.some((outer) => {
      const offset = outer.words.indexOf(words[0] as Word);
      return this.prefixes.some(
        (prefix) =>
          startsWith(outer.words, prefix) && matchesRule(rule, shapeOf(prefix.slice(offset))),
      );
    });
  }

  /**
   * Whether the program is chosen at run time, or has computed arguments that could make it a
   * denied command.
   */
  private isComputed(words: Word[], shape: Shape): boolean {
    const [program, ...args] = words;
    if (!program || program.isGlob || configuresGit(words, shape)) return true;
    // A computed path that ends in a plain name is judged as the program of that name.
    if (program.computed && !/\/[\w.-]+"?$/.test(program.text)) return true;
    const operands = args.filter(({ text }) => !text.startsWith('-'));
    const end = args.findIndex(({ text }) => text === '--');
    return args.slice(0, end === -1 ? undefined : end).some((word) => {
      const { computed, text, isOneWord } = word;
      if (!computed) return false;
      if (programName(program) === 'git' && shape.line.startsWith(`git ${text}`)) return true;
      // The computed word may name a file, whose changes would be discarded.
      if (shape.line === `git checkout ${text.replace(/\s/g, '_')}` && !shape.flags.includes('-b'))
        return !GIVES_A_REVISION.test(text);
      const isPath =
        isOneWord &&
        (/^"[\w.]|\//.test(text) ||
          (programName(program) === 'rm' && operands.length === 1 && end === -1));
      const isValue =
        !shape.line.includes(text.replace(/\s/g, '_')) && !shape.flags.includes(text) && isOneWord;
      return (
        computed !== 'names' &&
        !isPath &&
        !isValue &&
        this.denials.some((rule) => dependsOnFlags(rule, shape))
      );
    });
  }

  private cannotRead(part: string): void {
    const harmsOnlyTheDraft = this.isContained && this.facts.policy.reviewsDrafts;
    this.add(harmsOnlyTheDraft ? 'allow' : 'ask-person', 'unclear', part, UNCLEAR);
  }

  private add(
    action: Ruling['action'],
    rule: string,
    part: string,
    why: string,
    more?: Partial<PartRuling>,
  ): void {
    this.findings.push({ action, rule, part, why, ...more });
  }
}

/**
 * Returns the rules that would settle all of these questions, or undefined if one must be asked
 * every time.
 */
function allowRulesFor(questions: PartRuling[], text: string): string[] | undefined {
  if (questions.some(({ network, rule }) => network || rule === 'secret-file')) return undefined;
  const prefixes = questions.flatMap(({ prefix }) => prefix ?? []);
  return prefixes.length === questions.length ? [...new Set(prefixes)] : [wholeLineRule(text)];
}

/** The strictest finding on any part of a command is the ruling on all of it. */
export async function judgeCommand(
  { text, network }: { text: string; network: boolean },
  facts: CommandFacts,
): Promise<Ruling> {
  const { policy, isolation, caveat, disk } = facts;
  const known = new Map(disk.scratchpad ? [['SCRATCH', [literal(disk.scratchpad)]]] : []);
  const judge = new Judge(facts, await survey(text, facts.dialect, known), text);
  await judge.judge();
  if (network && isolation === 'contained')
    judge.needsNetwork('network', text, 'It asks for the network.');
  const usesNetwork = judge.findings.some((finding) => finding.network);
  // With the network, a command that cannot be read can harm more than the draft.
  const findings = judge.findings.map(
    (finding): PartRuling =>
      finding.rule === 'unclear' && usesNetwork ? { ...finding, action: 'ask-person' } : finding,
  );
  const action = BY_STRICTNESS.findLast((own) =>
    findings.some((finding) => finding.action === own),
  );
  if (isolation === 'contained' && (action ?? 'allow') === 'allow') {
    return { action: 'allow', rule: 'draft', reason: 'It can change only the draft.' };
  }
  const decisive = findings.filter((finding) => finding.action === action);
  const first = decisive.find(({ rule }) => rule !== 'unlisted' && rule !== 'look') ?? decisive[0];
  if (first && action === 'allow') return { action, rule: first.rule, reason: first.why };

  const allowRules = action === 'ask' ? allowRulesFor(decisive, text) : undefined;
  const exact = [text.trim(), wholeLineRule(text)].find((rule) => policy.allow.includes(rule));
  if (allowRules && exact) return allowedBy(exact);
  const explained = decisive.filter(
    (one) =>
      one.why !== NO_RULE ||
      !decisive.some((other) => other.part === one.part && other.why !== NO_RULE),
  );
  const objections = uniqueBy(explained, ({ part, why }) => `${part} ${why}`).map(
    ({ part, why }) => ({ part, why }),
  );
  if (first && action === 'deny') return { action, rule: first.rule, reason: '', objections };
  if (policy.mode === 'restricted' && (isolation === 'none' || isolation === 'copy')) {
    const reason = `Without a sandbox, restricted mode runs only commands that a rule allows. ${caveat}`;
    return { action: 'deny', rule: 'no-sandbox', reason, objections };
  }
  const reason = usesNetwork ? '' : caveat;
  return {
    action: action ?? 'ask',
    rule: first?.rule ?? 'unlisted',
    reason,
    objections,
    allowRules,
    network: usesNetwork || undefined,
  };
}
