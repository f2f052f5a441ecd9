import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ApiChoice } from '../../model/config';
import { PROVIDERS, type Provider } from '../../model/providers';
import { Button, Field } from '../controls';
import { post } from '../host';

const APIS: Record<ApiChoice, string> = {
  auto: 'Automatic',
  chat: 'Chat Completions',
  responses: 'Responses',
  messages: 'Anthropic Messages',
};

interface AddressProps {
  baseUrl?: string;
  api?: ApiChoice;
  example?: string;
}

export function Address(initial: AddressProps): JSX.Element {
  const [baseUrl, setBaseUrl] = useState(initial.baseUrl ?? '');
  const [api, setApi] = useState(initial.api ?? 'auto');
  const connect = (): void => post('listModels', { baseUrl, api });
  return (
    <div class="address">
      <Field
        label="Base URL"
        placeholder={initial.example}
        value={baseUrl}
        takesFocus
        onInput={setBaseUrl}
        onEnter={connect}
      />
      <div class="row spread">
        <select
          aria-label="Protocol"
          title="Protocol"
          value={api}
          onChange={(event) => setApi(event.currentTarget.value as ApiChoice)}
        >
          {Object.entries(APIS).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
        <Button primary label="Connect" disabled={!baseUrl.trim()} onClick={connect} />
      </div>
    </div>
  );
}

export function Servers(): JSX.Element {
  const [asked, setAsked] = useState<Provider>();
  return (
    <div class="choices">
      {PROVIDERS.map((provider) => {
        const { name, baseUrl, hint, example } = provider;
        return [
          <button
            key={name}
            type="button"
            class="choice"
            onClick={() => (baseUrl ? post('listModels', { baseUrl }) : setAsked(provider))}
          >
            <span class="grow">{name}</span>
            <span class="muted">{hint}</span>
          </button>,
          asked === provider && <Address key={example} example={example} />,
        ];
      })}
    </div>
  );
}
