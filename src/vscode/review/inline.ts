import * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import { traced } from '../../util/trace';
import { untilChanged } from '../host/buffers';
import { inlineLayout } from './inline-layout';
import type { OpenReview } from './open-review';
import { rowOf } from './positions';
import type { FindShown } from './shown';
import { INLINE_SCHEME, reviewUri } from './uris';

// Beyond this many hunks, lenses slow the editor down. Keys and the title bar still reach every
// hunk.
const MAX_HUNKS_WITH_LENSES = 500;

// The editor checks these languages in any document, and old and new lines together are no valid
// code. Each stand-in has the same colours, and no checker.
const STAND_INS: Record<string, string> = {
  javascript: 'js',
  javascriptreact: 'js',
  typescript: 'ts',
  typescriptreact: 'tsx',
  json: 'json',
  jsonc: 'json',
  css: 'css',
  scss: 'css',
  less: 'css',
  html: 'html',
};

/** What a lens passes to its command. `id` is that of the review as the lens showed it. */
export interface Clicked {
  uri: vscode.Uri;
  id: string;
  hunk: number;
}

async function withoutChecker(document: vscode.TextDocument): Promise<void> {
  const standIn = document.uri.scheme === INLINE_SCHEME && STAND_INS[document.languageId];
  if (standIn) await vscode.languages.setTextDocumentLanguage(document, `redline-${standIn}`);
}

/** A proposal shown in place. It is a document of its own, since diff editors hide CodeLens. */
export class InlineReview implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly contentChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.contentChanged.event;
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  constructor(
    private readonly find: FindShown,
    /** Returns more commands for a review's first hunk, by their titles. */
    private readonly extras: (open: OpenReview) => Record<string, string>,
  ) {}

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(INLINE_SCHEME, this),
      vscode.languages.registerCodeLensProvider({ scheme: INLINE_SCHEME }, this),
      vscode.workspace.onDidOpenTextDocument((document) =>
        withoutChecker(document).catch(traced("Setting a proposal's language")),
      ),
    ];
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const file = this.find(uri)?.file;
    return file ? inlineLayout(file).text : '';
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const { open, file } = this.find(uri) ?? {};
    if (!open || !file) return [];
    const hunks = inlineLayout(file).hunks.slice(0, MAX_HUNKS_WITH_LENSES);
    return hunks.flatMap(({ line }, hunk) => {
      const decision = file.decisions[hunk];
      const word = decision === 'accepted' ? 'Accepted' : 'Rejected';
      const commands =
        decision === 'pending'
          ? { Accept: 'acceptHunk', Reject: 'rejectHunk' }
          : { [`${word} (undo)`]: 'reopenHunk' };
      const clicked: Clicked = { uri, id: open.review.id, hunk };
      return Object.entries({ ...commands, ...(hunk === 0 && this.extras(open)) }).map(
        ([title, name]) =>
          new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
            title,
            command: `redline.${name}`,
            arguments: [clicked],
          }),
      );
    });
  }

  async show(
    open: OpenReview,
    file: FileReview,
    /** This is the index of a hunk, or a line of the proposed text. */
    at: number | { line: number },
    options: vscode.TextDocumentShowOptions,
  ): Promise<void> {
    const uri = reviewUri({ key: open.review.key, path: file.path, side: 'inline' });
    const document = await vscode.workspace.openTextDocument(uri);
    // A document follows a decision a moment later, and until then its line numbers are the old ones.
    if (document.getText() !== inlineLayout(file).text) {
      this.contentChanged.fire(uri);
      await untilChanged(document);
    }
    const line =
      (typeof at === 'number'
        ? inlineLayout(file).hunks[at]?.line
        : rowOf({ open, file, side: 'inline' }, { side: 'new', ...at })) ?? 0;
    const selection = new vscode.Range(line, 0, line, 0);
    const editor = await vscode.window.showTextDocument(uri, { ...options, selection });
    editor.revealRange(selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  refresh(): void {
    for (const document of vscode.workspace.textDocuments) {
      const { file, side } = this.find(document.uri) ?? {};
      if (file && side === 'inline') this.contentChanged.fire(document.uri);
    }
    this.lensesChanged.fire();
  }
}
