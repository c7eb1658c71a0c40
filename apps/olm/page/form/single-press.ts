import { useEffect } from 'react';

const isOnButton = ({ target }: Event): boolean => target instanceof Element && target.closest('button') !== null;

/**
 * Ignores the rest of a double click, or of a held Enter, that began on a button. The button moves things, so the rest
 * would land on another control, such as the next item's Remove.
 */
export function useSinglePress(): void {
  useEffect(() => {
    const ending = new AbortController();
    const options = { capture: true, signal: ending.signal };
    let hasBegun = false;
    const filter = (event: Event, isRepeat: boolean): void => {
      if (!isRepeat) hasBegun = isOnButton(event);
      if (!isRepeat || !hasBegun) return;
      event.preventDefault();
      event.stopPropagation();
    };
    for (const type of ['mousedown', 'click'] as const)
      addEventListener(type, (event) => event.detail > 0 && filter(event, event.detail > 1), options);
    addEventListener('keydown', (event) => event.key === 'Enter' && filter(event, event.repeat), options);
    return () => ending.abort();
  }, []);
}
