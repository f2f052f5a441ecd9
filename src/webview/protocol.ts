import * as z from 'zod';
import type { Comment } from '../changes/comments';
import { Decision, type FileDiff } from '../changes/diff-view';
import { Mention } from '../chat/attachment';
import type { LastStep, PlanStep, RuleStatus } from '../chat/events';
import type { ChatState } from '../chat/state';
import type { Item } from '../chat/transcript';
import { Check, DefinitionPart } from '../checks/check';
import type { FoundChecks } from '../checks/find/find';
import type { Verdict } from '../checks/verdict';
import type { ServerState } from '../mcp/server';
import { ApiChoice } from '../model/config';
import type { Usage } from '../model/model';
import type { ApprovalPrompt, Question } from '../policy/approver';
import { Mode } from '../policy/policy';
import type { HunkMark, Proof, TestMark } from '../proof/proof';
import type { Contender } from '../proof/ranking';

const nothing = z.object({});
const id = z.string();

/** Choosing a suggestion attaches its mention, or else types its label. */
export interface Suggestion {
  label: string;
  detail: string;
  icon: string;
  mention?: Mention;
}

/** Every message from the chat to the host, by name. The host checks each against its schema. */
export const TO_HOST = {
  ready: nothing,
  send: z.object({ text: z.string() }),
  sendToBackground: z.object({ text: z.string() }),
  typed: z.object({ chatId: id, field: z.string(), text: z.string() }),
  stop: nothing,
  resume: nothing,
  showEarlier: z.object({ before: z.int() }),
  detach: z.object({ index: z.int() }),
  answer: z.object({
    id,
    approved: z.boolean(),
    reason: z.string().optional(),
    always: z
      .object({ rules: z.array(z.string().trim().min(1)), scope: z.enum(['chat', 'workspace']) })
      .optional(),
  }),
  decide: z.object({
    id,
    decision: Decision,
    path: z.string().optional(),
    hunk: z.int().optional(),
  }),
  answerQuestion: z.object({ id, answer: z.string() }),
  finishReview: z.object({ id, accept: z.boolean() }),
  sendComments: z.object({ id }),
  unfold: z.object({ id, path: z.string(), isOpen: z.boolean() }),
  openAll: z.object({ id, sinceLastLook: z.boolean() }),
  findLinks: z.object({ names: z.array(z.string()) }),
  openDiff: z.object({ id, path: z.string() }),
  openFile: z.object({ path: z.string(), line: z.int().optional() }),
  setReview: z.object({ review: z.enum(['step', 'auto', 'draft']) }),
  checkNow: nothing,
  stopCheck: nothing,
  prove: z.object({ findsCause: z.boolean() }),
  proveChanges: nothing,
  stopProof: nothing,
  closeProof: nothing,
  openOldTest: z.object({ path: z.string(), name: z.string() }),
  askForTests: nothing,
  sendAsAttempts: z.object({ text: z.string() }),
  openAttempt: z.object({ chat: id }),
  dismissAttempts: nothing,
  runAttempts: z.object({ goesOn: z.boolean() }),
  diffAttempts: nothing,
  chooseChecks: nothing,
  useChecks: z.object({ checks: z.array(Check) }),
  confirmChecks: z.object({ parts: z.array(DefinitionPart) }),
  dropCheck: z.object({ command: z.string(), folder: z.string() }),
  takeLastSteps: z.object({ chosen: z.array(z.int()) }),
  openPreview: z.object({ id }),
  previewRewind: z.object({ seq: z.int() }),
  rewind: z.object({ scope: z.enum(['files', 'chat', 'both']) }),
  cancelRewind: nothing,
  undoRewind: z.object({ seq: z.int() }),
  revertEdit: z.object({ seq: z.int(), paths: z.array(z.string()).optional() }),
  setMode: z.object({ mode: Mode }),
  openPlan: nothing,
  carryOutPlan: nothing,
  manageTrust: nothing,
  saveFiles: nothing,
  openOutput: z.object({ file: z.string().regex(/^[\w-]+\.log$/) }),
  stopJob: z.object({ id }),
  checkConnection: nothing,
  suggest: z.object({ word: z.string().max(200) }),
  mention: Mention,
  /** A file that was pasted or dropped. One that is too large comes without its content. */
  attachFile: z.object({ name: z.string(), base64: z.string().optional() }),
  attachUris: z.object({ uris: z.array(z.string()) }),
  openFinding: z.object({ seq: z.int() }),
  fixFinding: z.object({ seq: z.int() }),
  restartServer: z.object({ name: z.string() }),
  signIn: z.object({ name: z.string() }),
  signOut: z.object({ name: z.string() }),
  openFolder: nothing,
  copy: z.object({ text: z.string() }),
  openSetup: z.object({ atCurrentServer: z.boolean() }),
  closeSetup: nothing,
  listModels: z.object({ baseUrl: z.string(), api: ApiChoice.optional() }),
  enterKey: nothing,
  /** The model is at the server whose models are listed, unless `keptAt` names another. */
  chooseModel: z.object({
    model: z.string().trim().min(1),
    keptAt: z.string().optional(),
    forThisMachine: z.boolean(),
  }),
  forgetModel: z.object({ baseUrl: z.string(), model: z.string() }),
  setWindow: nothing,
};

export type ToHost = { [Name in keyof typeof TO_HOST]: z.infer<(typeof TO_HOST)[Name]> };

/** One file of a review. It has its hunks only while it is unfolded. */
export interface FileRow extends FileDiff {
  decisions: Decision[];
  isOpen: boolean;
  isViewed: boolean;
  isGenerated: boolean;
  isWarned: boolean;
  /** The user changed the same lines meanwhile. */
  isContested: boolean;
  /** If the file has changed since the user last looked, this lists the hunks that changed. */
  newHunks?: number[];
  /** A current proof gives the file its own mark, and each hunk a mark by its index. */
  testMark?: TestMark;
  hunkMarks: [index: number, HunkMark][];
}

export interface ReviewView {
  id: string;
  key: string;
  rows: FileRow[];
  /** This counts the lines of the hunks that are not rejected. */
  kept: { added: number; removed: number };
  warnings: string[];
  comments: Comment[];
  /** From a draft's second round on, this lists the files that it no longer changes. */
  dropped?: string[];
}

export interface ProofView {
  proof: Proof | undefined;
  isRunning: boolean;
  isCurrent: boolean;
}

export interface AttemptView {
  chat: string;
  number: number;
  model: string;
  /** This is undefined if the attempt's chat has been deleted. */
  state: ChatState | undefined;
  isUnfinished: boolean;
  activity: string | undefined;
  ranked: Contender | undefined;
}

export interface RewindView {
  /** The rewind goes back to the message with this `seq`. */
  seq: number;
  files: FileDiff[];
  warnings: string[];
  /** Files in which the same lines have changed since. */
  contested: string[];
}

export interface ServerView {
  baseUrl: string;
  api: ApiChoice;
  loading?: boolean;
  models?: string[];
  error?: string;
  needsKey?: boolean;
}

export interface SetupView {
  /** This is undefined until a server is chosen. */
  server: ServerView | undefined;
  /** This model of that server is in use. */
  inUse: string | undefined;
  /** Models that were chosen before, less the one in use. */
  kept: { baseUrl: string; model: string }[];
  isRemote: boolean;
  isForThisMachine: boolean;
}

export interface ViewState {
  chatId: string;
  hasFolder: boolean;
  model: string | undefined;
  running: boolean;
  /** A turn is running, as opposed to other work, such as checks that the user started. */
  inTurn: boolean;
  state: ChatState;
  offersPlan: boolean;
  /** The chat is a background task that waits for its turn. */
  isQueued: boolean;
  attachments: string[];
  /** What was typed in each field and not sent, for when the field is next shown. */
  unsent: Record<string, string>;
  /** Messages that will steer the run at its next step. */
  queued: string[];
  setup: SetupView | undefined;
  approval: ApprovalPrompt | undefined;
  question: Question | undefined;
  review: ReviewView | undefined;
  acceptsEdits: boolean;
  rules: RuleStatus[];
  servers: {
    name: string;
    state: ServerState;
    cause: string | undefined;
    log: string;
    tools: number;
    keepsSecrets: boolean;
  }[];
  /** These folders were added to the workspace after this chat began. */
  foldersLeftOut: string[];
  drafting: boolean;
  /**
   * This names the kind of copy, where there is no overlay and a draft's commands must ask first.
   */
  draftsAsk: 'plain' | 'sandboxed' | undefined;
  draft: ReviewView | undefined;
  /**
   * The verdict is on the ticked hunks or, without a draft, on the files. It is undefined while it
   * is not known.
   */
  verdict: Verdict | undefined;
  proof: ProofView | undefined;
  attempts: AttemptView[];
  /** The checks that Redline will run. */
  checks: string[];
  checksOffer: FoundChecks | undefined;
  /** The check that is running, and how long it has run. */
  checking: { id: string; title: string; ms: number } | undefined;
  lastSteps: LastStep[];
  /** Says what runs on the draft have done that Reject does not undo. */
  reached: string | undefined;
  mode: Mode;
  trusted: boolean;
  plan: PlanStep[];
  context: { used: number; size: number } | undefined;
  usage: Usage;
  /** Says what protects the user's files, on a system where that is less than on Linux. */
  protection: string | undefined;
  /** Why restricted mode has no sandbox. */
  sandboxProblem: string | undefined;
  jobs: { id: string; command: string; outputFile: string; ending: string | undefined }[];
  /** What a rewind would change. */
  rewind: RewindView | undefined;
}

export type ItemChange =
  { index: number; item: Item } | { index: number; channel: 'text' | 'reasoning'; delta: string };

/** Every message from the host to the chat. */
export type ToView =
  | { type: 'state'; state: ViewState }
  | { type: 'items'; reset: boolean; changes: ItemChange[] }
  | { type: 'suggestions'; word: string; suggestions: Suggestion[] }
  /** Whether each name opens a file. */
  | { type: 'links'; found: [name: string, opens: boolean][] }
  /** Puts the cursor in the message box, and adds the text if there is any. */
  | { type: 'compose'; text?: string }
  /** Takes out of the message box what `compose` added, if it is still there as it was. */
  | { type: 'takeBack'; text: string };
