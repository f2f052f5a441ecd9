import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Item, ToolItem } from '../../chat/transcript';
import { Icon } from '../controls';

export type IndexedItem = [index: number, item: Item];

const isLook = (item: Item): item is ToolItem => item.kind === 'tool' && Boolean(item.onlyLooks);
const isWordless = (item: Item): boolean => item.kind === 'reply' && !item.text.trim();

/**
 * Groups the items into runs. A run is several reads with the reasoning between them, or else one
 * item.
 */
export function inRuns(entries: IndexedItem[]): IndexedItem[][] {
  const runs: IndexedItem[][] = [];
  for (const entry of entries) {
    const start = runs.findLastIndex(([first]) => first && !isWordless(first[1]));
    const first = runs[start]?.[0]?.[1];
    if (isLook(entry[1]) && first && isLook(first))
      runs.push([...runs.splice(start).flat(), entry]);
    else runs.push([entry]);
  }
  return runs;
}

/** A run of reads and searches, as one line that unfolds to them. */
export function Looks({
  run,
  isLive,
  children,
}: {
  run: IndexedItem[];
  isLive: boolean;
  children: ComponentChildren;
}): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const looks = run.map(([, item]) => item).filter(isLook);
  const running = isLive ? looks.findLast(({ status }) => status === 'running') : undefined;
  const failed = looks.filter(({ status }) => status !== 'ok' && status !== 'running').length;
  const count = `${looks.length} reads and searches${failed > 0 ? `, ${failed} failed` : ''}`;
  return (
    <div class="tool looks">
      <button
        type="button"
        class="tool-title"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        <span class="grow clipped">{running?.title ?? count}</span>
        {running && <Icon name="loading" label="Running" />}
      </button>
      {isOpen && <div class="items">{children}</div>}
    </div>
  );
}
