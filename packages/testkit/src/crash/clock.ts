/** Runs `work` with `Date` ahead of the real time. That holds for the whole process, since the operator shares it. */
export async function withClockAhead<T>(ms: number, work: () => Promise<T>): Promise<T> {
  const real = Date;
  const now = (): number => real.now() + ms;
  globalThis.Date = new Proxy(real, {
    apply: () => new real(now()).toString(),
    construct: (_, args: [] | [number], target: new () => Date) =>
      Reflect.construct<[number], Date>(real, args.length === 0 ? [now()] : args, target),
    get: (_, key): unknown => (key === 'now' ? now : Reflect.get(real, key)),
  });
  try {
    return await work();
  } finally {
    globalThis.Date = real;
  }
}
