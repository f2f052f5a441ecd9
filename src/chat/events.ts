import * as z from 'zod';
import { Decision, FileDiff } from '../changes/diff-view';
import { Tick } from '../changes/tick';
import { AgentCheck, CheckResult, DefinitionPart } from '../checks/check';
import { GitWork } from '../exec/git/work';
import { Run } from '../exec/run';
import { Replay, ToolCall, Usage } from '../model/model';
import { Proof } from '../proof/proof';
import { Contender } from '../proof/ranking';
import { StoredChange } from '../workspace/blobs';
import { Attachment, Image } from './attachment';

/** Each version only adds to the one before. */
export const LOG_VERSION = 4;

export const Outcome = z.enum(['finished', 'stopped', 'limit', 'stuck', 'failed']);
export type Outcome = z.infer<typeof Outcome>;

export const Affects = z.enum(['read', 'change', 'run', 'external']);
export type Affects = z.infer<typeof Affects>;

export const PlanStep = z.object({ text: z.string(), status: z.enum(['todo', 'doing', 'done']) });
export type PlanStep = z.infer<typeof PlanStep>;

export const Finding = z.object({
  path: z.string(),
  line: z.number(),
  severity: z.enum(['high', 'medium', 'low']),
  message: z.string(),
});
export type Finding = z.infer<typeof Finding>;

export const FindingEnd = z.enum(['sent', 'dismissed']);
export type FindingEnd = z.infer<typeof FindingEnd>;

/** What became of a rule file. */
export const RuleStatus = z.lazy(() =>
  z.object({
    path: z.string(),
    isLoaded: z.boolean(),
    /** This says why the file was not loaded, or was loaded only in part. */
    why: z.string().optional(),
    /** The file has a fault that the user should put right. */
    isFault: z.boolean().optional(),
  }),
);
export type RuleStatus = z.infer<typeof RuleStatus>;

/** What a turn left behind, as Redline found it at the end. */
export const TurnFacts = z.lazy(() =>
  z.object({
    /** These are the files whose edits still make a difference. */
    files: z.array(z.string()),
    /** Real files that changed during the turn without review. */
    others: z.array(z.string()),
    drafted: z.boolean(),
    /** The hash of the content to be judged, and the checks that were named. */
    content: z.string(),
    checks: z.array(z.object({ command: z.string(), folder: z.string() })),
  }),
);
export type TurnFacts = z.infer<typeof TurnFacts>;

export const UserMessage = z.object({
  text: z.string(),
  /** What a slash command stands for. */
  expanded: z.string().optional(),
  /** The special work that this message starts. */
  assignment: z.enum(['review', 'edit-here']).optional(),
  /** The message asks for the tests that the last proof lacks, so the next is about the same change. */
  isForGaps: z.boolean().optional(),
  wasQueued: z.boolean().optional(),
  attachments: z.array(Attachment),
});
export type UserMessage = z.infer<typeof UserMessage>;

/** What an accepted draft leaves to do for real. `checkpoint` is the `seq` of what Accept wrote. */
export const LastStep = z.lazy(() =>
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('install'), command: z.string() }),
    z.object({ kind: z.literal('branch'), name: z.string() }),
    z.object({ kind: z.literal('commit'), message: z.string(), checkpoint: z.number() }),
    z.object({
      kind: z.literal('continue'),
      operation: z.enum(['rebase', 'merge', 'cherry-pick', 'revert', 'am']),
      checkpoint: z.number(),
    }),
  ]),
);
export type LastStep = z.infer<typeof LastStep>;

/** A chat that runs another chat's request as one of several attempts. */
export const AttemptChat = z.object({
  chat: z.string(),
  model: z.string(),
  baseUrl: z.string().optional(),
});
export type AttemptChat = z.infer<typeof AttemptChat>;

const Reply = z.lazy(() =>
  z.object({
    type: z.literal('reply'),
    model: z.string(),
    text: z.string(),
    reasoning: z.string().optional(),
    calls: z.array(ToolCall),
    /** The reply ended early, and the next reply goes on from it. */
    cut: z.boolean().optional(),
    usage: Usage.optional(),
    replay: Replay.optional(),
    /** This is the context's use and size after this reply, in tokens. */
    context: z.object({ used: z.number(), size: z.number() }).optional(),
  }),
);

/** The `tool` of a call that is a check by Redline. No model's tool can have this name. */
export const CHECK_TOOL = 'redline.check';

/** Starts the `id` of a proof's run, of which only the ruling is logged. */
export const TRIAL_ID = 'redline.trial.';

const Call = z.lazy(() =>
  z.object({
    type: z.literal('call'),
    id: z.string(),
    tool: z.string(),
    title: z.string(),
    icon: z.string(),
    affects: Affects,
  }),
);

const Ruling = z.lazy(() =>
  z.object({
    type: z.literal('decision'),
    id: z.string(),
    allowed: z.boolean(),
    by: z.enum(['policy', 'user', 'yolo']),
    rule: z.string(),
    reason: z.string().optional(),
  }),
);

const Result = z.lazy(() =>
  z.object({
    type: z.literal('result'),
    id: z.string(),
    status: z.enum(['ok', 'failed', 'invalid', 'refused', 'stopped']),
    text: z.string(),
    images: z.array(Image).optional(),
    /** The content hash of each file, as the model now knows it. */
    seen: z.record(z.string(), z.string()).optional(),
  }),
);

const Step = z.lazy(() => z.discriminatedUnion('type', [Reply, Call, Ruling, Result]));

export const EventBody = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('chat'), version: z.number() }),
    z.object({ type: z.literal('title'), title: z.string() }),
    UserMessage.extend({ type: z.literal('user') }),
    /** The message was sent during a turn. It waits here until a `user` event hands it to the agent. */
    z.object({ type: z.literal('queued'), message: UserMessage }),
    /**
     * A note goes from the harness to the model. One with a `source` is a project rule, and is
     * kept.
     */
    z.object({ type: z.literal('note'), text: z.string(), source: z.string().optional() }),
    z.object({ type: z.literal('rule-withdrawn'), source: z.string() }),
    z.object({ type: z.literal('rules'), files: z.array(RuleStatus) }),
    /** This lists all the tools found by search that are loaded from now on. */
    z.object({ type: z.literal('tools-found'), names: z.array(z.string()) }),
    /** A notice goes from the harness to the user. */
    z.object({
      type: z.literal('notice'),
      text: z.string(),
      offer: z.enum(['set-window']).optional(),
    }),
    Reply,
    Call,
    Ruling,
    Result,
    /** A step of the sub-agent that the call `id` started. */
    z.object({ type: z.literal('delegated'), id: z.string(), event: Step }),
    z.object({
      type: z.literal('proposal'),
      id: z.string(),
      files: z.array(FileDiff),
      warnings: z.array(z.string()),
      drafted: z.boolean(),
      /**
       * This is set when one review joins the proposals of these calls. `id` is the first of them.
       */
      calls: z.array(z.string()).optional(),
    }),
    z.object({ type: z.literal('checkpoint'), id: z.string(), files: z.array(StoredChange) }),
    z.object({
      type: z.literal('settled'),
      id: z.string(),
      outcome: z.enum(['accepted', 'partial', 'rejected', 'unwritten', 'torn']),
      written: z.array(z.string()),
      decisions: z.array(z.array(Decision)).optional(),
      message: z.string().optional(),
      /** In a joint review, what was written for each call. */
      calls: z.array(z.object({ id: z.string(), paths: z.array(z.string()) })).optional(),
      /** The checkpoints, by `seq`, that this write takes back. */
      takesBack: z.array(z.number()).optional(),
    }),
    /** The user has had this revision of the draft before them, and has gone on. */
    z.object({ type: z.literal('looked'), draft: z.string(), revision: z.number() }),
    /**
     * A file of a review was viewed, and `proposed` is the hash of its proposed content. Without a
     * hash, the mark is taken off.
     */
    z.object({
      type: z.literal('viewed'),
      review: z.string(),
      path: z.string(),
      proposed: z.string().optional(),
    }),
    /** The user's decisions on a draft or a waiting edit, before it is accepted or rejected as a whole. */
    z.object({ type: z.literal('ticked'), draft: z.string(), ticks: z.array(Tick) }),
    /** A command changed these real files. A file that is `contested` was also saved meanwhile. */
    z.object({
      type: z.literal('changed'),
      id: z.string(),
      files: z.array(StoredChange),
      uncovered: z.array(z.string()),
      /** Says what else the command changed, or may yet change, that cannot be taken back. */
      beyondRewind: z.string().optional(),
    }),
    /** `checks` lists the test commands in a line of the agent's. */
    z.object({
      type: z.literal('ran'),
      id: z.string(),
      run: Run,
      checks: z.array(AgentCheck).optional(),
    }),
    /** The user has confirmed the checks' definitions as they are, with these altered parts. */
    z.object({ type: z.literal('confirmed'), parts: z.array(DefinitionPart) }),
    z.object({ type: z.literal('checked'), result: CheckResult }),
    z.object({ type: z.literal('proved'), proof: Proof }),
    z.object({ type: z.literal('proof-closed') }),
    /** A run on the draft has connected to these services, whose data is real. */
    z.object({ type: z.literal('reached'), services: z.array(z.string()) }),
    z.object({ type: z.literal('git-work'), work: GitWork }),
    /** These steps are on offer for the real repository. The list is empty once they are taken or declined. */
    z.object({ type: z.literal('last-steps'), steps: z.array(LastStep) }),
    z.object({ type: z.literal('attempts-started'), chats: z.array(AttemptChat) }),
    /** These commands run in the background, for as long as the process `pid` lives. */
    z.object({ type: z.literal('jobs'), pid: z.number(), commands: z.array(z.string()) }),
    /** The plan's file has been given the answer of the turn that ended at `end`. */
    z.object({ type: z.literal('plan-written'), end: z.number() }),
    /**
     * These chats have run this chat's request, the best first. The list is empty once they are
     * dismissed.
     */
    z.object({ type: z.literal('attempts'), ranked: z.array(Contender) }),
    z.object({
      type: z.literal('grant'),
      prefix: z.string().optional(),
      edits: z.boolean().optional(),
    }),
    /** This chat's own mode, in place of the setting. */
    z.object({
      type: z.literal('mode'),
      mode: z.enum(['read-only', 'standard', 'restricted']),
      isForPlan: z.boolean().optional(),
    }),
    z.object({ type: z.literal('review-mode'), mode: z.enum(['step', 'draft']) }),
    /** The call has done nothing yet, and waits for the user. */
    z.object({ type: z.literal('waiting'), id: z.string() }),
    z.object({ type: z.literal('plan'), steps: z.array(PlanStep), notes: z.string() }),
    /** `quote` is the text of the finding's line, which locates it once the file has changed. */
    z.object({ type: z.literal('finding'), finding: Finding, quote: z.string().optional() }),
    z.object({ type: z.literal('finding-closed'), finding: z.number(), as: FindingEnd }),
    /** Messages logged before `before` are cut to `maxChars`, or replaced by `summary`. */
    z.object({
      type: z.literal('compaction'),
      before: z.number(),
      maxChars: z.number().optional(),
      summary: z.string().optional(),
      usage: Usage.optional(),
    }),
    /** `to` is the first event that the chat forgets; `checkpoint` holds what the rewind replaced. */
    z.object({
      type: z.literal('rewind'),
      label: z.string(),
      to: z.number().optional(),
      checkpoint: z.string().optional(),
      /** The draft that was rejected, which undoing this brings back. */
      draft: z.string().optional(),
    }),
    z.object({ type: z.literal('undo'), rewind: z.number() }),
    /** A turn that had ended goes on. */
    z.object({ type: z.literal('resumed') }),
    z.object({
      type: z.literal('end'),
      outcome: Outcome,
      message: z.string().optional(),
      /** The kind of model fault, which tells what would fix it. */
      fault: z.string().optional(),
      /** A read-only turn ended with a plan that can be carried out. */
      offersPlan: z.boolean().optional(),
      facts: TurnFacts.optional(),
    }),
  ]),
);
export type EventBody = z.infer<typeof EventBody>;

export const Stamp = z.object({ seq: z.number(), at: z.number() });

export type ChatEvent = EventBody & z.infer<typeof Stamp>;
export type EventOf<T extends ChatEvent['type']> = Extract<ChatEvent, { type: T }>;
export type BodyOf<T extends ChatEvent['type']> = Extract<EventBody, { type: T }>;

/** Progress that is shown but not logged: the event that follows holds all of it. */
export type LiveEvent =
  | { type: 'delta'; channel: 'text' | 'reasoning'; delta: string }
  /** The reply that was streaming is void. */
  | { type: 'discard' }
  | { type: 'output'; id: string; tail: string }
  /**
   * This reports on preparing the place where a command runs. The text is empty once that is done.
   */
  | { type: 'progress'; id: string; text: string };
