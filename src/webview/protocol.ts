import * as z from 'zod';
import type { Comment } from '../changes/comments';
import { Decision, type FileDiff } from '../changes/diff-view';
import { Mention } from '../chat/attachment';
import type { PlanStep, RuleStatus } from '../chat/events';
import type { Item } from '../chat/transcript';
import { Check } from '../checks/check';
import type { Found } from '../checks/find/find';
import type { HunkMark, Proof, TestMark } from '../checks/proof/proof';
import type { Contender } from '../checks/proof/ranking';
import type { Verdict } from '../checks/verdict';
import type { ServerState } from '../mcp/server';
import { ApiChoice } from '../model/config';
import type { Usage } from '../model/model';
import type { ApprovalRequest, Question } from '../policy/approver';
import { Mode } from '../policy/policy';

const nothing = z.object({});
const id = z.string();

/** Choosing one attaches its mention, or else types its label. */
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
  askForTests: nothing,
  sendAsAttempts: z.object({ text: z.string() }),
  openAttempt: z.object({ chat: id }),
  dismissAttempts: nothing,
  chooseChecks: nothing,
  useChecks: z.object({ checks: z.array(Check) }),
  answerInstall: z.object({ run: z.boolean() }),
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
  /** At the server whose models are listed, unless it is one that is kept at another. */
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
  /** Set if it has changed since the user last looked: which of its hunks have. */
  newHunks?: number[];
  /** Of a current proof: the file's own, and each hunk's with its index. */
  testMark?: TestMark;
  hunkMarks: [index: number, HunkMark][];
}

export interface ReviewView {
  id: string;
  key: string;
  rows: FileRow[];
  /** The lines of the hunks that are not rejected. */
  kept: { added: number; removed: number };
  warnings: string[];
  comments: Comment[];
  /** From a draft's second round on: the files that it no longer changes. */
  dropped?: string[];
}

export interface ProofView {
  proof: Proof | undefined;
  isRunning: boolean;
  isCurrent: boolean;
}

export interface RewindView {
  /** The message that it goes back to. */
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
  /** Undefined until one is chosen. */
  server: ServerView | undefined;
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
  /** As opposed to other work, such as checks that the user started. */
  inTurn: boolean;
  /** The last turn never ended, as after a crash or a reload. */
  interrupted: boolean;
  attachments: string[];
  /** What was typed in each field and not sent, for when the field is next shown. */
  unsent: Record<string, string>;
  /** Messages that will steer the run at its next step. */
  queued: string[];
  setup: SetupView | undefined;
  approval: ApprovalRequest | undefined;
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
  /** Added to the workspace since this chat began. */
  foldersLeftOut: string[];
  drafting: boolean;
  /** There is no overlay, so a draft's commands run in a copy. */
  /** The kind of copy, where a draft's commands must ask first. */
  draftsAsk: 'plain' | 'sandboxed' | undefined;
  draft: ReviewView | undefined;
  /** On the ticked hunks or, without a draft, on the files. Undefined while that is not known. */
  verdict: Verdict | undefined;
  proof: ProofView | undefined;
  attempts: Contender[];
  /** The checks that Redline will run. */
  checks: string[];
  checksOffer: Found | undefined;
  /** The check that is running, and for how long it has. */
  checking: { id: string; title: string; ms: number } | undefined;
  /** Installs that the accepted draft still needs. */
  installs: string[];
  mode: Mode;
  trusted: boolean;
  plan: PlanStep[];
  context: { used: number; size: number } | undefined;
  usage: Usage;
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
  /** Puts the cursor in the message box, and text if there is any. */
  | { type: 'compose'; text?: string };
