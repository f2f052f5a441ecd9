import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { Composer } from './composer/composer';
import { Options } from './composer/options';
import { Tray } from './composer/tray';
import { Button } from './controls';
import { post, rememberChat } from './host';
import { Setup } from './setup/setup';
import { type Store, useStore } from './store';
import { Conversation } from './transcript/conversation';
import { UnsentContext } from './unsent';

function NoFolder(): JSX.Element {
  return (
    <div class="panel">
      <h1>Open a folder</h1>
      <p>Redline works on the files of a project.</p>
      <Button primary label="Open folder" onClick={() => post('openFolder', {})} />
    </div>
  );
}

/** Lists the sent messages, oldest first. A repeated message keeps only its latest place. */
function sentMessages(items: Store['items']): string[] {
  const newestFirst = [...items]
    .sort(([a], [b]) => b - a)
    .flatMap(([, item]) => (item.kind === 'user' ? item.text : []));
  return [...new Set(newestFirst)].reverse();
}

function Page({ state, items }: Store): JSX.Element | null {
  useEffect(() => state && rememberChat(state.chatId), [state?.chatId]);
  if (!state) return null;
  if (state.setup)
    return <Setup setup={state.setup} canClose={Boolean(state.model ?? state.proof)} />;
  if (!state.hasFolder) return <NoFolder />;
  return (
    <UnsentContext.Provider key={state.chatId} value={state}>
      <Conversation state={state} items={items} />
      <Tray state={state} />
      <Composer state={state} sent={sentMessages(items)} />
      <Options state={state} />
    </UnsentContext.Provider>
  );
}

export function App(): JSX.Element {
  return (
    <main>
      <Page {...useStore()} />
    </main>
  );
}
