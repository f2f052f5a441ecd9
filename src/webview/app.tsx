import type { JSX } from 'preact';
import { Composer } from './composer';
import { Button } from './controls';
import { Conversation } from './conversation';
import { post } from './host';
import { Options } from './options';
import { Setup } from './setup';
import { type Store, useStore } from './store';
import { Tray } from './tray';

function NoFolder(): JSX.Element {
  return (
    <div class="panel">
      <h1>Open a folder</h1>
      <p>Redline works on the files of a project.</p>
      <Button primary label="Open folder" onClick={() => post('openFolder', {})} />
    </div>
  );
}

/** Oldest first, each in its latest place. */
function sentMessages(items: Store['items']): string[] {
  const newestFirst = [...items]
    .sort(([a], [b]) => b - a)
    .flatMap(([, item]) => (item.kind === 'user' ? item.text : []));
  return [...new Set(newestFirst)].reverse();
}

export function App(): JSX.Element | null {
  const { state, items } = useStore();
  if (!state) return null;
  return (
    <main>
      {state.setup ? (
        <Setup setup={state.setup} canClose={state.model !== undefined} />
      ) : state.hasFolder ? (
        <>
          <Conversation key={state.chatId} state={state} items={items} />
          <Tray state={state} />
          <Composer state={state} sent={sentMessages(items)} />
          <Options state={state} />
        </>
      ) : (
        <NoFolder />
      )}
    </main>
  );
}
