import * as vscode from 'vscode';
import { type Gap, gapsOf } from '../../proof/gaps';
import { type LineNote, NOTE_STATUSES, notesOn } from '../../proof/line-notes';
import type { Proof } from '../../proof/proof';
import { addTo } from '../../util/lists';
import { redact } from '../../util/secrets/redact';
import { fenced } from '../../util/text';
import type { OpenChat } from '../chat/open-chat';
import { GREY, gutterStyle, type Ink } from '../gutter';
import type { ReviewEditors } from '../review/editors';
import { rowOf } from '../review/positions';
import { INLINE_SCHEME, SIDES_SCHEME } from '../review/uris';
import { proofView } from './shown-proof';

const MAX_LENSES = 100;
const TYPING_MS = 100;
const DOCUMENTS = ['file', INLINE_SCHEME, SIDES_SCHEME].map((scheme) => ({ scheme }));

/** Each mark has its own shape, since not everyone tells the colours apart, and a stale mark is grey. */
const LOOKS: Record<LineNote['status'], [strokes: string, ink: Ink, ruler?: string]> = {
  'not-run': ['M3 3l10 10M13 3L3 13', ['#f48771', '#c72e0f'], 'editorError.foreground'],
  unnoticed: ['M8 2l6.5 12h-13z', ['#e2b93d', '#a66b00'], 'editorWarning.foreground'],
  unknown: ['M4.5 5.5a3.5 3.5 0 1 1 3.5 3.5v1M8 14v.1', GREY],
  tested: ['M2 9l4 4 8-10', ['#73c991', '#2a7d3b']],
  run: ['M8 7a1 1 0 1 0 .01 0', GREY],
};

type Styles = Record<'current' | 'stale', Map<LineNote['status'], vscode.TextEditorDecorationType>>;

function makeStyles(): Styles {
  const of = (isCurrent: boolean): Styles['current'] =>
    new Map(
      NOTE_STATUSES.map((status) => {
        const [strokes, ink, ruler] = LOOKS[status];
        const overviewRulerColor = isCurrent && ruler ? new vscode.ThemeColor(ruler) : undefined;
        return [status, gutterStyle(strokes, isCurrent ? ink : GREY, { overviewRulerColor })];
      }),
    );
  return { current: of(true), stale: of(false) };
}

/** A document that a proof is about. */
interface MarkedDocument {
  path: string;
  /** Gives the document's row for a line of the proof, unless that line is not shown. */
  rowOf(line: number): number | undefined;
}

/** Shows the proof of the chat in use beside the code: in the gutter, on hover, and as a lens on each gap. */
export class ProofMarks implements vscode.HoverProvider, vscode.CodeLensProvider {
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.lensesChanged.event;
  gaps: Gap[] = [];
  private proof: Proof | undefined;
  private isCurrent = false;
  private styles: Styles | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly chat: () => OpenChat,
    readonly editors: ReviewEditors,
  ) {}

  register(): vscode.Disposable[] {
    return [
      vscode.languages.registerHoverProvider(DOCUMENTS, this),
      vscode.languages.registerCodeLensProvider(DOCUMENTS, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.update(true)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (!this.marked(document)) return;
        clearTimeout(this.timer);
        // The editor moves marks along by itself, so only turning stale cannot wait.
        this.timer = setTimeout(() => this.update(true), this.isCurrent ? 0 : TYPING_MS);
      }),
      new vscode.Disposable(() => {
        clearTimeout(this.timer);
        for (const styles of Object.values(this.styles ?? {}))
          for (const style of styles.values()) style.dispose();
      }),
    ];
  }

  /** Follows the proof. `hasNewText` says that a document has changed or come into view. */
  update(hasNewText = false): void {
    const { proof, isCurrent = false } = proofView(this.chat()) ?? {};
    const isSame = proof === this.proof && isCurrent === this.isCurrent;
    if (isSame && !(hasNewText && proof)) return;
    const hadGaps = this.gaps.length > 0;
    [this.proof, this.isCurrent, this.gaps] = [proof, isCurrent, proof ? gapsOf(proof) : []];
    if (hadGaps !== this.gaps.length > 0)
      void vscode.commands.executeCommand('setContext', 'redline.hasGaps', !hadGaps);
    for (const editor of vscode.window.visibleTextEditors) this.draw(editor);
    this.editors.draw();
    this.lensesChanged.fire();
  }

  marked({ uri }: vscode.TextDocument): MarkedDocument | undefined {
    const { proof } = this;
    if (proof?.of === 'files') {
      const path = uri.scheme === 'file' ? this.chat().host.workspace.pathOf(uri) : undefined;
      return path === undefined ? undefined : { path, rowOf: (line) => line - 1 };
    }
    const shown = proof && this.editors.find(uri);
    if (!shown || shown.open !== this.chat().review || !/inline|proposed/.test(shown.side))
      return undefined;
    const { file } = shown;
    const rejected = file.hunks.filter((_, index) => file.decisions[index] === 'rejected');
    const isLeftOut = (line: number): boolean =>
      rejected.some(({ newStart, newEnd }) => newStart < line && line <= newEnd);
    return {
      path: file.path,
      rowOf: (line) => (isLeftOut(line) ? undefined : rowOf(shown, { side: 'new', line })),
    };
  }

  rowsIn(document: vscode.TextDocument): Set<number> {
    return new Set(this.notesIn(document).keys());
  }

  provideHover(document: vscode.TextDocument, { line }: vscode.Position): vscode.Hover | undefined {
    const [notes, marked] = [this.notesIn(document).get(line), this.marked(document)];
    if (!notes || !marked) return undefined;
    const parts = notes.map(({ status, text, fault }) => {
      const isPart = status === 'not-run' && notes.some((note) => note.status !== status);
      const words = isPart
        ? 'No test runs the rest of this line.'
        : fault?.trim()
          ? 'Tests still pass with this fault:'
          : text;
      const part = new vscode.MarkdownString().appendText(redact(words));
      return fault?.trim()
        ? part.appendMarkdown(
            `\n${fenced(redact(fault), document.languageId.replace('redline-', ''))}`,
          )
        : part;
    });
    const [worst] = notes;
    if (!this.isCurrent)
      parts.unshift(
        new vscode.MarkdownString('**Stale.** The code has changed since this was proved.'),
      );
    else if (worst?.status === 'not-run' || worst?.status === 'unnoticed') {
      const place = encodeURIComponent(JSON.stringify([{ path: marked.path, line: worst.line }]))
        .replaceAll('(', '%28')
        .replaceAll(')', '%29');
      const link = new vscode.MarkdownString(
        `[Ask for a test](command:redline.askForTest?${place})`,
      );
      link.isTrusted = { enabledCommands: ['redline.askForTest'] };
      parts.push(link);
    }
    return new vscode.Hover(parts, document.lineAt(line).range);
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const marked = this.isCurrent ? this.marked(document) : undefined;
    const gaps = this.gaps.filter(({ path }) => path === marked?.path).slice(0, MAX_LENSES);
    return gaps.flatMap(({ path, line, text }) => {
      const row = marked?.rowOf(line);
      const command = {
        title: 'Ask for a test',
        tooltip: redact(text),
        command: 'redline.askForTest',
        arguments: [{ path, line }],
      };
      return row === undefined
        ? []
        : new vscode.CodeLens(new vscode.Range(row, 0, row, 0), command);
    });
  }

  private notesIn(document: vscode.TextDocument): Map<number, LineNote[]> {
    const [rows, marked] = [new Map<number, LineNote[]>(), this.marked(document)];
    for (const note of marked && this.proof ? notesOn(this.proof, marked.path) : []) {
      const row = marked?.rowOf(note.line);
      if (row !== undefined) addTo(rows, row, note);
    }
    return rows;
  }

  private draw(editor: vscode.TextEditor): void {
    const rows = [...this.notesIn(editor.document)];
    if (rows.length > 0) this.styles ??= makeStyles();
    for (const [kind, styles] of Object.entries(this.styles ?? {})) {
      const own = (kind === 'current') === this.isCurrent ? rows : [];
      for (const [status, style] of styles) {
        const ranges = own.flatMap(([row, [worst]]) =>
          worst?.status === status ? new vscode.Range(row, 0, row, 0) : [],
        );
        editor.setDecorations(style, ranges);
      }
    }
  }
}
