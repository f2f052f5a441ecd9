import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { EDITOR_MODELS, PROVIDERS } from '../model/providers';
import { Button, Field, Icon, LinkButton } from './controls';
import { post } from './host';
import type { SetupView } from './protocol';

const MAX_LISTED_MODELS = 100;

function Address({ initial }: { initial: string }): JSX.Element {
  const [baseUrl, setBaseUrl] = useState(initial);
  const connect = (): void => post('listModels', { baseUrl });
  return (
    <div class="row">
      <Field
        label="Base URL"
        placeholder="http://localhost:8000/v1"
        value={baseUrl}
        takesFocus
        onInput={setBaseUrl}
        onEnter={connect}
      />
      <Button primary label="Connect" disabled={!baseUrl.trim()} onClick={connect} />
    </div>
  );
}

function Servers(): JSX.Element {
  const [isCustom, setCustom] = useState(false);
  return (
    <>
      <h1>Where does your model run?</h1>
      <p>Your code goes only to the server that you choose.</p>
      <div class="choices">
        {PROVIDERS.map(({ name, baseUrl, hint }) => (
          <button
            key={name}
            type="button"
            class="choice"
            onClick={() => (baseUrl ? post('listModels', { baseUrl }) : setCustom(true))}
          >
            <span class="grow">{name}</span>
            <span class="muted">{hint}</span>
          </button>
        ))}
      </div>
      {isCustom && <Address initial="" />}
    </>
  );
}

function Models({ models }: { models: string[] }): JSX.Element {
  const [filter, setFilter] = useState('');
  const typed = filter.trim();
  const matching = models.filter((model) => model.toLowerCase().includes(typed.toLowerCase()));
  const choices = [
    ...matching.slice(0, MAX_LISTED_MODELS),
    ...(typed && !models.includes(typed) ? [typed] : []),
  ];
  const choose = (model: string | undefined): void => {
    if (model) post('chooseModel', { model });
  };
  return (
    <>
      <Field
        label="Filter, or type a model's name"
        value={filter}
        onInput={setFilter}
        onEnter={() => choose(choices[0])}
      />
      <div class="choices">
        {choices.map((model) => (
          <button key={model} type="button" class="choice" onClick={() => choose(model)}>
            {models.includes(model) ? model : `Use “${model}”`}
          </button>
        ))}
      </div>
    </>
  );
}

export function Setup({ setup, canClose }: { setup: SetupView; canClose: boolean }): JSX.Element {
  const { baseUrl, loading, models, error } = setup;
  const close = canClose && (
    <LinkButton label="Back to the chat" onClick={() => post('closeSetup', {})} />
  );
  if (baseUrl === undefined) {
    return (
      <div class="panel">
        <Servers />
        {close}
      </div>
    );
  }
  return (
    <div class="panel">
      <h1>Choose a model</h1>
      {error ? <Address key={baseUrl} initial={baseUrl} /> : <p class="muted">{baseUrl}</p>}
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
      {models?.length === 0 && !error && (
        <p>This server has no models yet. Load one there, or type its name.</p>
      )}
      {models && <Models models={models} />}
      <div class="row spread">
        {baseUrl !== EDITOR_MODELS && (
          <LinkButton label="Enter key" onClick={() => post('enterKey', {})} />
        )}
        {canClose && (
          <LinkButton label="Check connection" onClick={() => post('checkConnection', {})} />
        )}
        <LinkButton
          label="Another server"
          onClick={() => post('openSetup', { atCurrentServer: false })}
        />
        {close}
      </div>
    </div>
  );
}
