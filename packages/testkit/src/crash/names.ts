/** A name, with the kind that it was seen in. */
export type Named = readonly [kind: string, name: string];

const partsOf = (name: string): string[] => name.split(/([-.:])/);

/** Gives an object the same name in every run, by putting `*` for the parts that are random. */
export class Names {
  readonly #generated: ReadonlyMap<string, string>;
  readonly #stable = new Set<string>();
  readonly #patterns: { kind: string; parts: string[] }[] = [];

  /** `generated` has the names that the server made up. The others are learnt from what the clean runs saw. */
  constructor(generated: ReadonlyMap<string, string>, runs: readonly (readonly Named[])[]) {
    this.#generated = generated;
    const [first = [], ...others] = runs.map((run) => run.filter(([, name]) => !generated.has(name)));
    const ids = others.map((run) => new Set(run.map((named) => named.join(' '))));
    for (const named of first) if (ids.every((run) => run.has(named.join(' ')))) this.#stable.add(named.join(' '));
    const unstable = (run: readonly Named[]): Named[] => run.filter((named) => !this.#stable.has(named.join(' ')));
    for (const [kind, name] of unstable(first)) {
      const candidates = unstable(others.flat()).filter((other) => other[0] === kind && other[1] !== name);
      const [parts] = candidates
        .flatMap(([, other]) => commonParts(name, other))
        .sort((a, b) => wildcards(a) - wildcards(b));
      if (parts) this.#patterns.push({ kind, parts });
    }
    this.#patterns.sort((a, b) => wildcards(a.parts) - wildcards(b.parts));
  }

  of(kind: string, name: string): string {
    if (this.#stable.has(`${kind} ${name}`)) return name;
    const own = partsOf(name);
    const fits = ({ parts }: { parts: string[] }): boolean =>
      parts.length === own.length && parts.every((part, index) => part === '*' || part === own[index]);
    return (
      this.#generated.get(name) ?? this.#patterns.find((one) => one.kind === kind && fits(one))?.parts.join('') ?? name
    );
  }
}

const wildcards = (parts: string[]): number => parts.filter((part) => part === '*').length;

function commonParts(name: string, other: string): string[][] {
  const [ours, theirs] = [partsOf(name), partsOf(other)];
  return ours.length === theirs.length ? [ours.map((part, index) => (part === theirs[index] ? part : '*'))] : [];
}
