import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

interface PinnedScroll {
  ref: RefObject<HTMLDivElement | null>;
  isPinned: boolean;
  pin(): void;
  /**
   * Call this when there is new content, which is followed even if the user has just unfolded
   * something.
   */
  goOn(): void;
}

// A scroll is the user's if it comes this soon after their wheel, touch or key.
const INPUT_MS = 400;
const SCROLLS = /^(Tab|Page|Arrow|Home|End| )/;

/** Follows new content until the user scrolls up, by however little. Content that shrinks is no such scroll. */
export function usePinnedScroll(): PinnedScroll {
  const ref = useRef<HTMLDivElement>(null);
  const pinned = useRef(true);
  /** What the user has unfolded must stay under their pointer. */
  const isHeld = useRef(false);
  const [isPinned, showPinned] = useState(true);
  const follow = (): void => {
    if (pinned.current && !isHeld.current && ref.current)
      ref.current.scrollTop = ref.current.scrollHeight;
  };
  const setPinned = (value: boolean): void => {
    pinned.current = value;
    showPinned(value);
  };

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    let [lastTop, inputAt, isDragging] = [0, Number.NEGATIVE_INFINITY, false];
    const stop = new AbortController();
    const on = <Name extends keyof WindowEventMap>(
      name: Name,
      listener: (event: WindowEventMap[Name]) => unknown,
    ): void =>
      window.addEventListener(name, listener, {
        signal: stop.signal,
        capture: true,
        passive: true,
      });
    const noteInput = (): void => {
      inputAt = performance.now();
    };
    on('touchmove', noteInput);
    on('keydown', ({ key, target }) => {
      const isTaken = (target as Element).matches(
        key === ' ' ? 'textarea, input, button, summary' : 'textarea, .field',
      );
      if (key === 'Tab' || (SCROLLS.test(key) && !isTaken)) noteInput();
    });
    on('pointerdown', ({ target }) => {
      isDragging =
        element.contains(target as Node) && !(target as Element).closest('button, input');
    });
    on('pointerup', () => {
      if (isDragging) noteInput();
      isDragging = false;
    });
    on('click', ({ target }) => {
      if ((target as Element).closest('.to-warnings')) noteInput();
      if (element.contains(target as Node))
        isHeld.current = !(target as Element).closest('.button, .choice');
    });
    // The wheel is heard before the scroll that it causes, which new content could undo.
    element.onwheel = ({ deltaY }) => {
      noteInput();
      if (deltaY < 0 && element.scrollTop > 0) setPinned(false);
    };
    element.onscroll = () => {
      const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 2;
      const isUsers = isDragging || performance.now() - inputAt < INPUT_MS;
      if (element.scrollTop < lastTop && !atEnd && isUsers) setPinned(false);
      else if (atEnd && (element.scrollTop > lastTop || !isUsers)) setPinned(true);
      lastTop = element.scrollTop;
    };
    const observer = new ResizeObserver(follow);
    for (const watched of [element, ...element.children]) observer.observe(watched);
    return () => {
      observer.disconnect();
      stop.abort();
    };
  }, []);

  const goOn = (): void => {
    isHeld.current = false;
    follow();
    // A tall draft is read from its top, where its verdict and warnings are.
    const [scroller, draft] = [ref.current, ref.current?.querySelector('.card.draft')];
    if (!pinned.current || !scroller || !draft) return;
    const above = scroller.getBoundingClientRect().top - draft.getBoundingClientRect().top;
    isHeld.current = above > 0;
    if (above > 0) scroller.scrollTop -= above;
  };
  const pin = (): void => {
    setPinned(true);
    goOn();
  };
  return { ref, isPinned, pin, goOn };
}
