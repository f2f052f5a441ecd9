import type { JSX } from 'preact';
import { post } from '../host';
import type { ToHost, ViewState } from '../protocol';
import { Meter } from './meter';

type ReviewChoice = ToHost['setReview']['review'];

interface SelectProps<Value extends string> {
  label: string;
  value: Value;
  /** Each value has a name and an explanation. */
  options: Record<Value, [name: string, meaning: string]>;
  disabled?: boolean;
  onChange(value: Value): void;
}

function Select<Value extends string>({
  label,
  value,
  options,
  disabled,
  onChange,
}: SelectProps<Value>): JSX.Element {
  return (
    <select
      class="quiet"
      aria-label={label}
      title={options[value][1]}
      value={value}
      disabled={disabled}
      onChange={(event) => onChange(event.currentTarget.value as Value)}
    >
      {(Object.keys(options) as Value[]).map((key) => (
        <option key={key} value={key} title={options[key][1]}>
          {options[key][0]}
        </option>
      ))}
    </select>
  );
}

const REVIEWS: Record<ReviewChoice, [string, string]> = {
  step: ['Step review', 'You decide on each edit as it comes.'],
  draft: ['Draft review', 'The agent edits and tests a draft. You review once, at the end.'],
  auto: [
    'Auto-accept',
    'In this chat, edits are written without asking. They still show as diffs.',
  ],
};

const MODES: Record<ViewState['mode'], [string, string]> = {
  'read-only': [
    'Read-only',
    'Explore, answer and plan, as after /plan. Nothing is changed or run.',
  ],
  standard: ['Standard', 'Edits are reviewed. Commands ask unless a rule allows them.'],
  restricted: ['Restricted', 'As standard, but commands run in a sandbox without network.'],
};

/** Shows the controls for how the agent works in this chat. */
export function Options({ state }: { state: ViewState }): JSX.Element {
  const stepwise = state.acceptsEdits ? 'auto' : 'step';
  const isCommitted = state.drafting && (state.running || state.draft !== undefined);
  return (
    <div class="options">
      <Select
        label="Mode"
        value={state.mode}
        options={MODES}
        disabled={!state.trusted}
        onChange={(mode) => post('setMode', { mode })}
      />
      <Select
        label="Review"
        value={state.drafting ? 'draft' : stepwise}
        options={REVIEWS}
        disabled={isCommitted}
        onChange={(review) => post('setReview', { review })}
      />
      <Meter state={state} />
    </div>
  );
}
