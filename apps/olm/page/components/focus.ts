let hasActed = false;
for (const type of ['click', 'keydown', 'popstate']) addEventListener(type, () => (hasActed = true), { capture: true });

/**
 * After a link was followed, or the control that had the focus has gone, the keyboard goes on from the page's heading.
 * A page that has just been loaded keeps the browser's own start, and a field in use keeps the focus.
 */
export function focusHeading(): void {
  if (hasActed && document.activeElement?.matches('body, a, h1')) document.querySelector('h1')?.focus();
}
