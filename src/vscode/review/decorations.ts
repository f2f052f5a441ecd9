import * as vscode from 'vscode';
import type { FileReview } from '../../changes/file-review';
import { withoutEnding } from '../../text/lines';
import { changedWords } from '../../text/words';
import { GREY, gutterStyle } from '../gutter';
import { inlineLayout, type Span } from './inline-layout';
import type { FindShown } from './shown';

const MAX_HUNKS_WITH_WORDS = 200;

const colour = (name: string): vscode.ThemeColor => new vscode.ThemeColor(name);

function lineStyle(side: 'inserted' | 'removed'): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: colour(`diffEditor.${side}LineBackground`),
    // High-contrast themes have borders in place of backgrounds.
    outline: '1px dashed',
    outlineColor: colour(`diffEditor.${side}TextBorder`),
    overviewRulerColor: colour(
      `editorOverviewRuler.${side === 'inserted' ? 'added' : 'deleted'}Foreground`,
    ),
  });
}

function rangesOf(spans: Span[]): vscode.Range[] {
  return spans
    .filter(([start, end]) => end > start)
    .map(([start, end]) => new vscode.Range(start, 0, end - 1, 0));
}

function without([start, end]: Span, rows: Set<number>): Span[] {
  const spans: Span[] = [];
  let from = start;
  for (let row = start; rows.size > 0 && row < end; row++) {
    if (!rows.has(row)) continue;
    spans.push([from, row]);
    from = row + 1;
  }
  return [...spans, [from, end]];
}

function wordStyle(side: 'inserted' | 'removed'): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    backgroundColor: colour(`diffEditor.${side}TextBackground`),
    outline: '1px solid',
    outlineColor: colour(`diffEditor.${side}TextBorder`),
  });
}

function wordRanges(file: FileReview): Record<'removed' | 'added', vscode.Range[]> {
  const ranges = { removed: [] as vscode.Range[], added: [] as vscode.Range[] };
  const placed = inlineLayout(file).hunks;
  for (const [index, hunk] of file.hunks.slice(0, MAX_HUNKS_WITH_WORDS).entries()) {
    if (file.decisions[index] !== 'pending') continue;
    const words = changedWords(
      file.before.slice(hunk.oldStart, hunk.oldEnd).map(withoutEnding),
      file.after.slice(hunk.newStart, hunk.newEnd).map(withoutEnding),
    );
    for (const side of ['removed', 'added'] as const) {
      for (const [offset, columns] of words[side].entries()) {
        const line = (placed[index]?.[side][0] ?? 0) + offset;
        for (const [start, end] of columns)
          ranges[side].push(new vscode.Range(line, start, line, end));
      }
    }
  }
  return ranges;
}

/** A diff shows all that is proposed, so its right half says which hunks are decided. */
function decidedIn({ hunks, decisions }: FileReview): vscode.DecorationOptions[] {
  return hunks.flatMap(({ newStart }, index) => {
    const decision = decisions[index];
    if (decision === 'pending') return [];
    const contentText =
      decision === 'accepted' ? '✓ accepted' : '✕ rejected, and will not be written';
    return {
      range: new vscode.Range(newStart, 0, newStart, 0),
      renderOptions: { after: { contentText } },
    };
  });
}

/** The colours and notes on the documents of a review. */
export class Decorations {
  private readonly styles = {
    added: lineStyle('inserted'),
    plus: gutterStyle('M3 8h10M8 3v10', GREY),
    removed: lineStyle('removed'),
    minus: gutterStyle('M3 8h10', GREY),
    addedWords: wordStyle('inserted'),
    removedWords: wordStyle('removed'),
    rejected: vscode.window.createTextEditorDecorationType({ textDecoration: 'line-through' }),
    decided: vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      after: { margin: '0 0 0 2em', color: colour('editorCodeLens.foreground') },
    }),
  };

  constructor(
    private readonly find: FindShown,
    /** A row of the gutter has room for a sign or for a proof's mark. */
    private readonly markedRows: (document: vscode.TextDocument) => Set<number>,
  ) {}

  dispose(): void {
    for (const style of Object.values(this.styles)) style.dispose();
  }

  draw(): void {
    const { styles } = this;
    for (const editor of vscode.window.visibleTextEditors) {
      const { file, side } = this.find(editor.document.uri) ?? {};
      if (file && side === 'inline') {
        const [{ hunks }, words] = [inlineLayout(file), wordRanges(file)];
        editor.setDecorations(styles.added, rangesOf(hunks.map(({ added }) => added)));
        editor.setDecorations(styles.removed, rangesOf(hunks.map(({ removed }) => removed)));
        const marked = this.markedRows(editor.document);
        editor.setDecorations(
          styles.plus,
          rangesOf(hunks.flatMap(({ added }) => without(added, marked))),
        );
        editor.setDecorations(
          styles.minus,
          rangesOf(hunks.flatMap(({ removed }) => without(removed, marked))),
        );
        editor.setDecorations(styles.addedWords, words.added);
        editor.setDecorations(styles.removedWords, words.removed);
      } else if (file && side === 'proposed') {
        const rejected = file.hunks
          .filter((_, index) => file.decisions[index] === 'rejected')
          .map(({ newStart, newEnd }) => new vscode.Range(newStart, 0, newEnd, 0));
        editor.setDecorations(styles.rejected, rejected);
        editor.setDecorations(styles.decided, decidedIn(file));
      }
    }
  }
}
