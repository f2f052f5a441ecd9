import * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import type { Review } from '../../changes/review';
import { untilChanged } from '../host/buffers';
import { inlineLayout, type Span } from './inline-layout';
import { addressOf, INLINE_SCHEME, reviewUri } from './uris';

// Beyond this the editor slows down. Keys and the title bar still reach every hunk.
const MAX_HUNKS_WITH_LENSES = 500;

function lineStyle(side: 'inserted' | 'removed', sign: string): vscode.TextEditorDecorationType {
  const colour = (name: string): vscode.ThemeColor => new vscode.ThemeColor(name);
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: colour(`diffEditor.${side}LineBackground`),
    // High-contrast themes have borders in place of backgrounds.
    outline: '1px dashed',
    outlineColor: colour(`diffEditor.${side}TextBorder`),
    overviewRulerColor: colour(
      `editorOverviewRuler.${side === 'inserted' ? 'added' : 'deleted'}Foreground`,
    ),
    gutterIconPath: signIcon(sign),
    gutterIconSize: '70%',
  });
}

function signIcon(strokes: string): vscode.Uri {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="${strokes}" stroke="#888" stroke-width="2"/></svg>`;
  return vscode.Uri.parse(`data:image/svg+xml;base64,${Buffer.from(svg).toString('base64')}`);
}

function rangesOf(spans: Span[]): vscode.Range[] {
  return spans
    .filter(([start, end]) => end > start)
    .map(([start, end]) => new vscode.Range(start, 0, end - 1, 0));
}

/** A proposal shown in place. It is a document of its own, since diff editors hide CodeLens. */
export class InlineReview implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly contentChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.contentChanged.event;
  readonly onDidChangeCodeLenses = this.lensesChanged.event;
  private readonly addedStyle = lineStyle('inserted', 'M3 8h10M8 3v10');
  private readonly removedStyle = lineStyle('removed', 'M3 8h10');

  constructor(private readonly find: (id: string) => Review | undefined) {}

  register(): vscode.Disposable[] {
    return [
      this.addedStyle,
      this.removedStyle,
      vscode.workspace.registerTextDocumentContentProvider(INLINE_SCHEME, this),
      vscode.languages.registerCodeLensProvider({ scheme: INLINE_SCHEME }, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.decorate()),
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document.uri.scheme === INLINE_SCHEME && this.decorate(),
      ),
    ];
  }

  fileOf(uri: vscode.Uri | undefined): FileReview | undefined {
    const address = addressOf(uri);
    return address && this.find(address.id)?.file(address.path);
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const file = this.fileOf(uri);
    return file ? inlineLayout(file).text : '';
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const file = this.fileOf(uri);
    const hunks = file ? inlineLayout(file).hunks.slice(0, MAX_HUNKS_WITH_LENSES) : [];
    return hunks.flatMap(({ line }, hunk) => {
      const lens = (title: string, command: string): vscode.CodeLens =>
        new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
          title,
          command: `redline.${command}`,
          arguments: [uri, hunk],
        });
      const decision = file?.decisions[hunk];
      if (decision === 'pending') {
        return [lens('Accept', 'acceptHunk'), lens('Reject', 'rejectHunk')];
      }
      return [lens(`${decision === 'accepted' ? 'Accepted' : 'Rejected'} (undo)`, 'reopenHunk')];
    });
  }

  async show(
    id: string,
    file: FileReview,
    hunk: number,
    options: vscode.TextDocumentShowOptions,
  ): Promise<void> {
    const line = inlineLayout(file).hunks[hunk]?.line ?? 0;
    const selection = new vscode.Range(line, 0, line, 0);
    await vscode.window.showTextDocument(reviewUri({ id, path: file.path, side: 'inline' }), {
      ...options,
      selection,
    });
  }

  /** A document follows a decision a moment later, and until then its line numbers are the old ones. */
  async untilCurrent(id: string, file: FileReview): Promise<void> {
    const document = await vscode.workspace.openTextDocument(
      reviewUri({ id, path: file.path, side: 'inline' }),
    );
    if (document.getText() !== inlineLayout(file).text) await untilChanged(document);
  }

  refresh(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === INLINE_SCHEME && this.fileOf(uri)) this.contentChanged.fire(uri);
    }
    this.decorate();
  }

  private decorate(): void {
    this.lensesChanged.fire();
    for (const editor of vscode.window.visibleTextEditors) {
      const file =
        editor.document.uri.scheme === INLINE_SCHEME ? this.fileOf(editor.document.uri) : undefined;
      if (!file) continue;
      const { hunks } = inlineLayout(file);
      editor.setDecorations(this.addedStyle, rangesOf(hunks.map(({ added }) => added)));
      editor.setDecorations(this.removedStyle, rangesOf(hunks.map(({ removed }) => removed)));
    }
  }
}
