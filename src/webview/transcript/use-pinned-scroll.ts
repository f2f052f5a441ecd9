import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

interface PinnedScroll {
  ref: RefObject<HTMLDivElement | null>;
  isPinned: boolean;
  pin(): void;
}

/** Follows new content until the user scrolls up, by however little. */
export function usePinnedScroll(): PinnedScroll {
  const ref = useRef<HTMLDivElement>(null);
  const pinned = useRef(true);
  const [isPinned, showPinned] = useState(true);
  const follow = (): void => {
    if (pinned.current && ref.current) ref.current.scrollTop = ref.current.scrollHeight;
  };
  const setPinned = (value: boolean): void => {
    pinned.current = value;
    showPinned(value);
  };

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    let lastTop = 0;
    element.onscroll = () => {
      const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 2;
      if (element.scrollTop < lastTop && !atEnd) setPinned(false);
      else if (element.scrollTop > lastTop && atEnd) setPinned(true);
      lastTop = element.scrollTop;
    };
    // The wheel is heard before the scroll that it causes, which new content could undo.
    element.onwheel = ({ deltaY }) => {
      if (deltaY < 0 && element.scrollTop > 0) setPinned(false);
    };
    const observer = new ResizeObserver(follow);
    for (const watched of [element, ...element.children]) observer.observe(watched);
    return () => observer.disconnect();
  }, []);

  const pin = (): void => {
    setPinned(true);
    follow();
  };
  return { ref, isPinned, pin };
}
