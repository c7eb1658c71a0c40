const MAX_REMEMBERED = 1000;

/** Passes on each text the first time only, so that a warning about every object does not flood the log. */
export function logOnce<Rest extends unknown[]>(
  say: (text: string, ...rest: Rest) => void,
): (text: string, ...rest: Rest) => void {
  const said = new Set<string>();
  return (text, ...rest) => {
    if (said.has(text)) return;
    if (said.size >= MAX_REMEMBERED) said.clear();
    said.add(text);
    say(text, ...rest);
  };
}
