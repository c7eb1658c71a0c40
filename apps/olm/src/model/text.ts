const MAX_LISTED = 10;

/** Names for a sentence: `a, b and c`. A long list is cut short. */
export function listOf(names: Iterable<string>, conjunction: 'and' | 'or' = 'and'): string {
  const all = [...new Set(names)];
  const shown = all.length > MAX_LISTED ? [...all.slice(0, MAX_LISTED), `${all.length - MAX_LISTED} more`] : all;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1) ?? ''}` : shown.join('');
}

export function countOf(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** An order that is the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
