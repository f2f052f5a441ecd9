import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Budget } from '../agent/budget';
import { ASSUMED_TOKENS, ContextWindow } from '../agent/context-window';
import { delegate } from '../agent/delegate';
import { Toolbox } from '../agent/toolbox';
import { Toolset } from '../agent/toolset';
import type { Assignment, CallContext, Turn } from '../agent/turn';
import type { Chat } from '../chat/chat';
import { titleOf } from '../checks/check';
import type { Draft } from '../draft/draft';
import type { Place } from '../exec/place';
import type { CommandRunner } from '../host/command-runner';
import { type Host, type Settings, shelfSources } from '../host/host';
import { expectsPatches } from '../model/family';
import type { Model } from '../model/model';
import { redacting } from '../model/redacting';
import { Boundary } from '../policy/boundary';
import { Handbook } from '../project/handbook';
import { topEntries } from '../project/top-entries';
import { builtInsBeside } from '../tools/all';
import { applyPatch } from '../tools/apply-patch';
import { Files } from '../tools/files';
import { knowledgeIn } from '../tools/knowledge';
import { sha256 } from '../util/hash';
import { writeWhole } from '../util/stored';
import { traced } from '../util/trace';
import { AgentCommands } from './agent-commands';
import type { ChatChecks } from './chat-checks';
import { reportDrafted } from './edit-report';
import type { Edits } from './edits';
import type { Evidence } from './evidence';
import { tellOfHooks } from './foreign-hooks';
import { Formatter } from './formatter';
import { GrantQuestions } from './grant-questions';
import { StepReview } from './step-review';
import { WorkCheck } from './work-check';

interface TurnParts {
  host: Host;
  chat: Chat;
  draft: Draft;
  edits: Edits;
  evidence: Evidence;
  checks: ChatChecks;
  runner: CommandRunner;
}

function askerOf({ approver, settings }: Host, signal: AbortSignal): CallContext['ask'] {
  const ask = settings().answers === 'person' ? approver.ask?.bind(approver) : undefined;
  return ask && ((question) => ask(question, signal));
}

/** Gathers what the loop needs for each turn of a chat, and keeps what one turn hands to the next. */
export class TurnFactory {
  private window: ContextWindow | undefined;
  /** The top of the workspace is listed once, since it is in the prompt and a change would cost the cache. */
  private entries: string[] | undefined;
  private readonly toolbox: Toolbox;

  constructor(private readonly parts: TurnParts) {
    this.toolbox = new Toolbox(parts.chat, () => parts.host.servers?.tools ?? []);
  }

  /** The window's size is in tokens, and is not known before the first turn. */
  get windowSize(): number | undefined {
    return this.window?.size;
  }

  /** The review mode holds for the whole turn. Other settings apply at once. */
  async prepare(assignment: Assignment | undefined, signal: AbortSignal): Promise<Turn> {
    const { host, chat, edits, draft, evidence, checks, runner } = this.parts;
    const [{ workspace, language, tools: own = [] }, { changeset }] = [host, draft];
    const policy = (): Settings =>
      assignment?.readOnly ? { ...host.settings(), mode: 'read-only' } : host.settings();
    const boundary = await Boundary.load(workspace, policy().trusted);
    const model = redacting(await host.model());
    const window = await this.windowFor(model, signal);
    this.entries ??= await topEntries(workspace, boundary);
    await draft.load();
    if (policy().mode !== 'read-only')
      await new GrantQuestions(host, chat).offerProjectSettings(signal);
    await tellOfHooks(host, chat).catch(traced('Looking for hooks'));
    const drafting = policy().reviewMode === 'draft' || draft.exists;
    const place = (): Promise<Place> => runner.places.get(drafting ? 'draft' : 'real', boundary);
    // A draft's commands see unsaved buffers.
    const gate = runner.gate(boundary, {
      policy,
      place,
      unsaved: () => (drafting ? [] : workspace.unsaved()),
    });
    const budget = new Budget(policy());
    const named = await evidence.named();
    if (drafting && named.length > 0)
      runner.places.prepareChecks(boundary).catch(traced('Preparing the checks'));
    const handbook = await Handbook.load(shelfSources(host, boundary), window.size);
    const commands = new AgentCommands({
      runner,
      evidence,
      changeset,
      boundary,
      drafting,
      place,
    });
    const { format } = new Formatter({
      command: (await runner.allowances.project()).format,
      runner,
      changeset,
      boundary,
      signal,
      // The formatter may be among what the agent has installed.
      place: () =>
        runner.places.get(chat.ledger.installs.length > 0 ? 'draft' : 'checks', boundary),
    });
    const steps = new StepReview({ host, chat, edits, changeset }, gate, signal);
    const executor = await checks.executor(boundary);
    const work = new WorkCheck({
      chat,
      evidence,
      checks,
      executor,
      draft,
      drafting,
      gate,
      budget,
      policy,
      signal,
    });

    const builtIns = builtInsBeside(own);
    const toolset = new Toolset([...builtIns, ...(assignment?.tools ?? []), ...own], this.toolbox, {
      window,
      isReadOnly: () => policy().mode === 'read-only',
      hasShell: workspace.roots[0]?.dir !== undefined,
      hasLanguageService: language !== undefined,
      patches: expectsPatches(model.name) && builtIns.includes(applyPatch),
      hasShared: drafting && (await runner.allowances.grants()).share.length > 0,
      inBackground: policy().inBackground === true && policy().answers === 'person',
      drafting,
    });
    const project = {
      roots: workspace.roots,
      shell: commands.shell.name,
      entries: this.entries,
      checks: named.map(titleOf),
      handbook: handbook.prompt,
    };
    const turn: Turn = {
      chat,
      signal,
      toolset,
      model: { chat, signal, toolset, model, window, budget, project, cacheKey: chat.id },
      calls: {
        chat,
        signal,
        toolset,
        gate,
        commands,
        language,
        handbook,
        files: new Files(changeset, boundary, knowledgeIn(chat)),
        scratchpad: runner.scratchpad,
        ask: askerOf(host, signal),
        delegate: (id, question) => delegate(turn, id, question),
        beforeActing: () => evidence.noteStart(),
        reviewHeld: () => steps.reviewHeld(),
        format,
        async admitFile(id, path) {
          const { outsideFile, isDependency } = await import('../policy/outside');
          const file = outsideFile(path, runner.dir, host.home);
          const isOpen =
            chat.ledger.attachedFiles.has(file) ||
            (policy().trusted && isDependency(file, runner.dir));
          if (!isOpen) await gate.admitFile(id, file, signal);
          return file;
        },
        async propose(id, changes, seen) {
          if (!drafting) return steps.propose(id, { changes, seen });
          const review = await edits.propose(id, changes, true);
          await draft.save();
          await runner.jobs.follow(() => changeset.overDisk());
          return { outcome: 'drafted', report: reportDrafted(review) };
        },
      },
      isDone: (results) => assignment?.isDone?.(results, chat) ?? false,
      sendsWorkBack: () => work.sendsBack(),
    };
    return turn;
  }

  /** Gives the chat's window for this model, with what the server and the user now say of it. */
  private async windowFor(model: Model, signal: AbortSignal): Promise<ContextWindow> {
    const { host, chat } = this.parts;
    const stated = host.settings().contextWindow;
    const found = await model.contextWindow(signal);
    if (this.window?.model !== model.name) this.window = new ContextWindow(model.name);
    this.window.state(found, stated);
    if (found === undefined && stated === undefined)
      await tellOfAssumption(host.home, chat, model.name);
    return this.window;
  }
}

/**
 * Tells of the assumed window once for each model, and not in every chat. An empty file records
 * that.
 */
async function tellOfAssumption(home: string, chat: Chat, model: string): Promise<void> {
  const mark = join(home, 'assumed-windows', sha256(model).slice(0, 16));
  if (existsSync(mark)) return;
  chat.emit({
    type: 'notice',
    text: `The context window of ${model} is not known, so ${ASSUMED_TOKENS / 1000}k tokens are assumed. Set it with redline.contextWindow or --context-window.`,
    offer: 'set-window',
  });
  await writeWhole(mark, '').catch(traced('Remembering a notice'));
}
