const MAX_REMEMBERED = 1000;

/** Passes on each text the first time only, so that a warning about every object does not flood the log. */
export function logOnce<Rest extends unknown[]>(
  log: (text: string, ...rest: Rest) => void,
): (text: string, ...rest: Rest) => void {
  const logged = new Set<string>();
  return (text, ...rest) => {
    if (logged.has(text)) return;
    if (logged.size >= MAX_REMEMBERED) logged.clear();
    logged.add(text);
    log(text, ...rest);
  };
}
