import type { GoodVersions } from './inspect.ts';

/** What is known of one CSV's copies, so that a new namespace costs one copy and not a look at all the others. */
export class Progress {
  /** A copy at any other version has been written by someone else, and is read to see what changed. */
  goodVersions: GoodVersions | undefined;
  /** The namespaces in which something has happened since the last round began. */
  readonly changed = new Set<string>();
  #finishedWith: string | undefined;

  /** Gives the namespaces to look at, or `undefined` for all: the inputs are new, or the last round did not finish. */
  begin(inputs: string): string[] | undefined {
    const namespaces = this.#finishedWith === inputs ? [...this.changed] : undefined;
    this.#finishedWith = undefined;
    this.changed.clear();
    return namespaces;
  }

  /** Forgets the copies outside `wanted`, of those that this round looks at. */
  keepOnly(wanted: ReadonlySet<string>, among: readonly string[] | undefined): void {
    for (const namespace of among ?? this.goodVersions?.keys() ?? [])
      if (!wanted.has(namespace)) this.goodVersions?.delete(namespace);
  }

  finish(inputs: string): void {
    this.#finishedWith = inputs;
  }
}
