import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

export function Icon({ name, label }: { name: string; label?: string }): JSX.Element {
  const classes = `codicon codicon-${name}${name === 'loading' ? ' codicon-modifier-spin' : ''}`;
  if (!label) return <i class={classes} aria-hidden="true" />;
  return <i class={classes} role="img" aria-label={label} title={label} />;
}

interface ButtonProps {
  label: string;
  onClick(): void;
  primary?: boolean;
  disabled?: boolean;
}

/** The second click of a double click lands on whatever has taken the button's place. */
const firstClick = (act: () => void) => (event: MouseEvent) => event.detail < 2 && act();

export function Button({ label, onClick, primary, disabled }: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={primary ? 'button primary' : 'button'}
      disabled={disabled}
      onClick={firstClick(onClick)}
    >
      {label}
    </button>
  );
}

export function LinkButton({
  label,
  onClick,
}: Pick<ButtonProps, 'label' | 'onClick'>): JSX.Element {
  return (
    <button type="button" class="link" onClick={firstClick(onClick)}>
      {label}
    </button>
  );
}

export function IconButton({
  icon,
  label,
  onClick,
  disabled,
}: ButtonProps & { icon: string }): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={firstClick(onClick)}
    >
      <Icon name={icon} />
    </button>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onInput(value: string): void;
  onEnter?(): void;
  placeholder?: string;
  /** Set this for a field that the user has just asked for. */
  takesFocus?: boolean;
}

/** The Enter that picks a word in an input method is not meant for us. */
export function isPlainEnter(event: KeyboardEvent): boolean {
  const isComposing = event.isComposing || event.keyCode === 229;
  return event.key === 'Enter' && !event.shiftKey && !isComposing;
}

export function Field({
  label,
  value,
  onInput,
  onEnter,
  placeholder,
  takesFocus,
}: FieldProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (takesFocus) input.current?.focus();
  }, [takesFocus]);
  return (
    <input
      ref={input}
      type="text"
      class="field"
      aria-label={label}
      placeholder={placeholder ?? label}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
      onKeyDown={(event) => isPlainEnter(event) && onEnter?.()}
    />
  );
}

export function Warning({ text }: { text: string }): JSX.Element {
  return (
    <p class="warning">
      <Icon name="warning" label="Warning" />
      <span>{text}</span>
    </p>
  );
}
