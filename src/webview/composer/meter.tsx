import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { LinkButton } from '../controls';
import { post } from '../host';
import type { ViewState } from '../protocol';

const short = new Intl.NumberFormat('en', { notation: 'compact' }).format;

export function Meter({ state }: { state: ViewState }): JSX.Element | null {
  const [isOpen, setOpen] = useState(false);
  const { context, usage } = state;
  if (!context) return null;
  const percent = Math.min(100, Math.ceil((context.used / context.size) * 100));
  const cacheShare = Math.round((usage.cached / Math.max(1, usage.input)) * 100);
  const cost = usage.cost === undefined ? '' : `$${usage.cost.toFixed(usage.cost < 0.1 ? 4 : 2)}`;
  return (
    <>
      <button
        type="button"
        class="quiet meter"
        aria-label={`Context ${percent}% full`}
        title="Context and usage"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <circle cx="8" cy="8" r="6" opacity="0.25" />
          <circle cx="8" cy="8" r="6" pathLength="100" stroke-dasharray={`${percent} 100`} />
        </svg>
        {percent}%
      </button>
      {isOpen && (
        <div class="usage">
          <p>
            Context: {short(context.used)} of {short(context.size)} tokens
          </p>
          <p>
            Input: {short(usage.cached)} cached ({cacheShare}%), {short(usage.input - usage.cached)}{' '}
            uncached
          </p>
          <p>Output: {short(usage.output)}</p>
          {cost && <p>This chat: {cost}</p>}
          <div class="row">
            {!state.running && (
              <LinkButton label="Compact now" onClick={() => post('send', { text: '/compact' })} />
            )}
            <LinkButton label="Set the window" onClick={() => post('setWindow', {})} />
          </div>
        </div>
      )}
    </>
  );
}
