import { diffWordsWithSpace } from 'diff';
import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { HunkView } from '../../changes/diff-view';

type Side = 'context' | 'removed' | 'added';

const SIGNS: Record<Side, string> = { context: ' ', removed: '−', added: '+' };
const MAX_WORD_EDITS = 12;
// Direction marks and control characters can make code read as something that it is not.
const INVISIBLE = /(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export function visible(text: string): string {
  return text.replace(INVISIBLE, (char) =>
    char === '\n' ? char : `‹U+${char.charCodeAt(0).toString(16).padStart(4, '0')}›`,
  );
}

function withChangedWords(
  side: Side,
  before: string | undefined,
  after: string | undefined,
): ComponentChildren {
  const own = visible((side === 'removed' ? before : after) ?? '');
  if (before === undefined || after === undefined) return own;
  const parts = diffWordsWithSpace(visible(before), visible(after), {
    maxEditLength: MAX_WORD_EDITS,
  });
  if (!parts) return own;
  return parts
    .filter((part) => !(side === 'removed' ? part.added : part.removed))
    .map((part, index) =>
      part.added || part.removed ? <mark key={index}>{part.value}</mark> : part.value,
    );
}

function Line({ side, children }: { side: Side; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`line ${side}`}>
      <span class="sign">{SIGNS[side]}</span>
      <span class="text">{children}</span>
    </div>
  );
}

export function HunkLines({ hunk }: { hunk: HunkView }): JSX.Element {
  return useMemo(() => {
    const context = (lines: string[]): JSX.Element[] =>
      lines.map((line, index) => (
        <Line key={index} side="context">
          {visible(line)}
        </Line>
      ));
    const changed = (side: 'removed' | 'added'): JSX.Element[] =>
      hunk[side].map((_, index) => (
        <Line key={index} side={side}>
          {withChangedWords(side, hunk.removed[index], hunk.added[index])}
        </Line>
      ));
    return (
      <div class="lines">
        {context(hunk.above)}
        {changed('removed')}
        {changed('added')}
        {context(hunk.below)}
      </div>
    );
  }, [JSON.stringify(hunk)]);
}
