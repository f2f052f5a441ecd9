import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { EDITOR_MODELS, providerAt } from '../../model/providers';
import { Button, Icon, LinkButton } from '../controls';
import { post } from '../host';
import type { ServerView, SetupView } from '../protocol';
import { type Choose, Kept, Models } from './models';
import { Address, Servers } from './servers';

const enterKey = (): void => post('enterKey', {});

function whyNoModels(baseUrl: string): string {
  if (baseUrl === EDITOR_MODELS)
    return 'The editor offers no models. Sign in to a provider, such as Copilot.';
  return providerAt(baseUrl)?.name === 'Azure'
    ? 'Type the name of your deployment.'
    : 'This server has no models yet. Load one there, or type its name.';
}

function Server({
  server,
  inUse,
  choose,
}: {
  server: ServerView;
  inUse?: string;
  choose: Choose;
}): JSX.Element {
  const { baseUrl, api, loading, models, error, needsKey } = server;
  return (
    <>
      {error && !needsKey ? (
        <Address key={baseUrl} baseUrl={baseUrl} api={api} />
      ) : (
        <p class="muted">{providerAt(baseUrl)?.name ?? baseUrl}</p>
      )}
      {loading && (
        <p class="notice" role="status">
          <Icon name="loading" /> Asking the server…
        </p>
      )}
      {error && (
        <div class="problem" role="alert">
          {error}
        </div>
      )}
      {needsKey && <Button primary label="Enter key" onClick={enterKey} />}
      {models?.length === 0 && !error && <p>{whyNoModels(baseUrl)}</p>}
      {models && <Models models={models} inUse={inUse} choose={choose} />}
    </>
  );
}

export function Setup({ setup, canClose }: { setup: SetupView; canClose: boolean }): JSX.Element {
  const { server, kept, isRemote } = setup;
  const [forThisMachine, setForThisMachine] = useState(setup.isForThisMachine);
  const choose: Choose = (model, keptAt) => post('chooseModel', { model, keptAt, forThisMachine });
  const takesKey = server && server.baseUrl !== EDITOR_MODELS && !server.needsKey;
  return (
    <div class="panel">
      <h1>{server ? 'Choose a model' : 'Where does your model run?'}</h1>
      {!server && <p>Your code goes only to the server that you choose.</p>}
      {isRemote && (
        <label class="option">
          <input
            type="checkbox"
            checked={forThisMachine}
            onChange={() => setForThisMachine(!forThisMachine)}
          />
          Only for this remote machine
        </label>
      )}
      <Kept kept={kept} choose={choose} />
      {server ? <Server server={server} inUse={setup.inUse} choose={choose} /> : <Servers />}
      {!server && !canClose && (
        <p>
          <LinkButton label="Prove your changes" onClick={() => post('proveChanges', {})} /> shows
          whether your tests would notice them, and needs no model.
        </p>
      )}
      <div class="row spread">
        {takesKey && <LinkButton label="Enter key" onClick={enterKey} />}
        {server && canClose && (
          <LinkButton label="Check connection" onClick={() => post('checkConnection', {})} />
        )}
        {server && (
          <LinkButton
            label="Another server"
            onClick={() => post('openSetup', { atCurrentServer: false })}
          />
        )}
        {canClose && <LinkButton label="Back to the chat" onClick={() => post('closeSetup', {})} />}
      </div>
    </div>
  );
}
