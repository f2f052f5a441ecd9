import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';

const STRAY_MS = 600;

let answeredAt = Number.NEGATIVE_INFINITY;

/**
 * The buttons that answer a card. A card that appears right after an answer ignores a click that
 * was meant for the previous one.
 */
export function Answers({ children }: { children: ComponentChildren }): JSX.Element {
  const [isFresh, setFresh] = useState(performance.now() - answeredAt < STRAY_MS);
  useEffect(() => {
    const timer = setTimeout(() => setFresh(false), STRAY_MS);
    return () => clearTimeout(timer);
  }, []);
  const guard = (event: MouseEvent): void => {
    if (!(event.target as Element).closest('.button, .choice')) return;
    if (isFresh) event.stopPropagation();
    else answeredAt = performance.now();
  };
  return (
    <fieldset class="actions" aria-label="Answer" aria-disabled={isFresh} onClickCapture={guard}>
      {children}
    </fieldset>
  );
}
