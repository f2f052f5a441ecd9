import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { providerAt } from '../../model/providers';
import { Field, IconButton } from '../controls';
import { post } from '../host';
import type { SetupView } from '../protocol';

const MAX_LISTED_MODELS = 100;

export type Choose = (model: string, keptAt?: string) => void;

export function Kept({
  kept,
  choose,
}: Pick<SetupView, 'kept'> & { choose: Choose }): JSX.Element | null {
  if (kept.length === 0) return null;
  return (
    <section class="choices" aria-label="Your models">
      <h2>Your models</h2>
      {kept.map(({ baseUrl, model }) => (
        <div key={`${baseUrl} ${model}`} class="kept">
          <button type="button" class="choice grow" onClick={() => choose(model, baseUrl)}>
            <span class="grow">{model}</span>
            <span class="muted">{providerAt(baseUrl)?.name ?? new URL(baseUrl).host}</span>
          </button>
          <IconButton
            icon="close"
            label={`Forget ${model}`}
            onClick={() => post('forgetModel', { baseUrl, model })}
          />
        </div>
      ))}
    </section>
  );
}

export function Models({
  models,
  inUse,
  choose,
}: {
  models: string[];
  inUse?: string;
  choose: Choose;
}): JSX.Element {
  const [filter, setFilter] = useState('');
  const typed = filter.trim();
  const matching = models
    .filter((model) => model.toLowerCase().includes(typed.toLowerCase()))
    .sort((a, b) => Number(b === inUse) - Number(a === inUse));
  const choices = [
    ...matching.slice(0, MAX_LISTED_MODELS),
    ...(typed && !models.includes(typed) ? [typed] : []),
  ];
  const first = models.includes(typed) ? typed : choices[0];
  return (
    <>
      <Field
        label="Filter, or type a model's name"
        value={filter}
        onInput={setFilter}
        onEnter={() => first && choose(first)}
      />
      <div class="choices">
        {choices.map((model) => (
          <button
            key={model}
            type="button"
            class="choice"
            aria-current={model === inUse}
            onClick={() => choose(model)}
          >
            <span class="grow">{models.includes(model) ? model : `Use “${model}”`}</span>
            {model === inUse && (
              <span class="muted" aria-hidden="true">
                in use
              </span>
            )}
          </button>
        ))}
      </div>
      {matching.length > MAX_LISTED_MODELS && (
        <p class="muted">Type to find one of the other {matching.length - MAX_LISTED_MODELS}.</p>
      )}
    </>
  );
}
