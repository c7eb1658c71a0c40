// Unsaved edits outlive their editor, so that a link or the Back button loses none. They may hold passwords, so they
// stay in memory, and the browser asks before it closes or reloads the page.
import type { Draft } from '../form/draft.ts';

const drafts = new Map<string, Draft>();
const askFirst = (event: Event): void => event.preventDefault();

export const keptDraft = (key: string): Draft | undefined => drafts.get(key);

/** `undefined` forgets it. */
export function keepDraft(key: string, draft: Draft | undefined): void {
  if (draft) drafts.set(key, draft);
  else drafts.delete(key);
  if (drafts.size > 0) addEventListener('beforeunload', askFirst);
  else removeEventListener('beforeunload', askFirst);
}
