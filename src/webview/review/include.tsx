import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Decision } from '../../changes/diff-view';

const ANSWER_MS = 2000;

interface IncludeProps {
  label: string;
  decisions: Decision[];
  /** Arrow keys move among the controls of rows. */
  isInRow?: boolean;
  onChange(decision: Decision): void;
}

export function Include({ label, decisions, isInRow, onChange }: IncludeProps): JSX.Element {
  const included = decisions.filter((decision) => decision !== 'rejected').length;
  // Until the host has answered, other updates must not take the click back.
  const [clicked, setClicked] = useState<boolean>();
  useEffect(() => setClicked(undefined), [included]);
  useEffect(() => {
    if (clicked === undefined) return undefined;
    const timer = setTimeout(() => setClicked(undefined), ANSWER_MS);
    return () => clearTimeout(timer);
  }, [clicked]);
  return (
    <input
      type="checkbox"
      aria-label={label}
      title={label}
      data-row={isInRow ? 'include' : undefined}
      checked={clicked ?? included === decisions.length}
      indeterminate={clicked === undefined && included > 0 && included < decisions.length}
      onChange={({ currentTarget: { checked } }) => {
        setClicked(checked);
        onChange(checked ? 'pending' : 'rejected');
      }}
    />
  );
}
