/** The first items of a list for a message, and then `and 3 more`. A status or an Event has no room for thousands. */
export function abridge(items: readonly string[], limit: number): string[] {
  return items.length > limit ? [...items.slice(0, limit), `and ${items.length - limit} more`] : [...items];
}
