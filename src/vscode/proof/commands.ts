import * as vscode from 'vscode';
import { z } from 'zod';
import type { Gap } from '../../proof/gaps';
import { Problem } from '../../util/errors';
import { command } from '../report';
import { placeAt } from '../review/positions';
import type { ProofMarks } from './marks';
import { showLine } from './show';

const GapPlace = z.object({ path: z.string(), line: z.int() });
type GapPlace = z.infer<typeof GapPlace>;

const compare = (a: GapPlace, b: GapPlace): number =>
  a.path.localeCompare(b.path) || a.line - b.line;

/** The commands behind the keys, the lenses and the hovers of a proof's marks. */
export function proofCommands(
  marks: ProofMarks,
  askForTest: (gap: Gap) => unknown,
): vscode.Disposable[] {
  const { editors } = marks;
  const atCursor = (): GapPlace | undefined => {
    const editor = vscode.window.activeTextEditor;
    const path = editor && marks.marked(editor.document)?.path;
    if (!editor || path === undefined) return undefined;
    const [shown, row] = [editors.find(editor.document.uri), editor.selection.active.line];
    return { path, line: (shown && placeAt(shown, row)?.line) ?? row + 1 };
  };

  const move = async (by: 1 | -1): Promise<void> => {
    const [from, gaps] = [atCursor(), marks.gaps.toSorted((a, b) => by * compare(a, b))];
    const gap = gaps.find((one) => from && by * compare(one, from) > 0) ?? gaps[0];
    if (!gap) throw new Problem('No proof with a gap is shown.');
    await showLine(editors, marks.chat(), gap);
  };

  return [
    command('nextGap', () => move(1)),
    command('previousGap', () => move(-1)),
    command('askForTest', (clicked?: unknown) => {
      const place = GapPlace.safeParse(clicked).data ?? atCursor();
      const gap = marks.gaps.find(
        ({ path, line, endLine }) =>
          path === place?.path && line <= place.line && place.line <= endLine,
      );
      if (!gap) throw new Problem('Put the cursor on a gap first.');
      return askForTest(gap);
    }),
  ];
}
