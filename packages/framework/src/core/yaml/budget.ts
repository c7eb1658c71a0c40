// The limits of the YAML and JSON readers. Browsers run this file too.
import { isList, isRecord } from '../values/json.ts';

/** What a reader refuses. Bytes and values are counted after aliases are expanded. */
export interface ReadLimits {
  bytes: number;
  depth: number;
  /** It is also the limit for the lines and escapes of a YAML text, each of which costs the parser as much. */
  values: number;
}

/** What `parseDocuments` allows by default: 64 MiB, 200 levels and 5 million values. */
export const YAML_LIMITS: ReadLimits = { bytes: 64 * 1024 * 1024, depth: 200, values: 5_000_000 };

/** Content that is past a limit, as opposed to malformed. */
export class ReadLimitError extends Error {}

/** JSON writes each of these in six bytes. */
const CONTROL = /[^\t\n\r -\uFFFF]/;

/** What has been read under one set of limits. Share one between files that are to be in memory together. */
export class ReadBudget {
  readonly limits: ReadLimits;
  #values = 0;
  #bytes = 0;

  constructor(limits: ReadLimits = YAML_LIMITS) {
    this.limits = limits;
  }

  /** Roughly the bytes of memory that all of it takes. */
  get footprint(): number {
    return 64 * this.#values + 2 * this.#bytes;
  }

  /** Throws unless there is room for this many more values. */
  checkValues(count: number): void {
    if (this.#values + count > this.limits.values)
      this.#refuse(`expands to more than the limit of ${this.limits.values} values`);
  }

  /** Throws unless there is room for this many more bytes. */
  checkBytes(count: number, verb = 'is'): void {
    if (this.#bytes + count > this.limits.bytes)
      this.#refuse(`${verb} larger than the limit of ${this.limits.bytes / 2 ** 20} MiB`);
  }

  checkDepth(depth: number): void {
    if (depth > this.limits.depth)
      throw new ReadLimitError(`it nests deeper than the limit of ${this.limits.depth} levels`);
  }

  /**
   * Counts values, or throws and counts none. Aliases share one value, so a small file can stand for a huge or endless
   * one. `length` is that of their source, which its strings keep in memory.
   */
  charge(documents: readonly unknown[], length = 0): void {
    let bytes = 0;
    const values = this.#walk(documents, (text) => {
      bytes += CONTROL.test(text) ? 6 * text.length : text.length;
      this.checkBytes(bytes, 'expands to text that is');
    });
    this.#spend(values, Math.max(bytes, length));
  }

  /** As {@link charge}, for values that came from `length` characters of JSON and so hold no more text than that. */
  chargeJson(documents: readonly unknown[], length: number): void {
    this.#spend(this.#walk(documents), length);
  }

  #spend(values: number, bytes: number): void {
    this.checkBytes(bytes);
    this.#values += values;
    this.#bytes += bytes;
  }

  #walk(documents: readonly unknown[], onText?: (text: string) => void): number {
    let values = 0;
    const visit = (value: unknown, depth: number): void => {
      this.checkValues(++values);
      if (typeof value === 'string') onText?.(value);
      else if (typeof value === 'object') enter(value, depth);
      else if (typeof value === 'number' && !Number.isFinite(value))
        throw new Error(`it has the number ${value}, which Kubernetes cannot store: quote it if it is text`);
    };
    const enter = (value: unknown, depth: number): void => {
      if (value !== null) this.checkDepth(depth);
      if (isList(value)) for (const item of value) visit(item, depth + 1);
      else if (isRecord(value))
        for (const key in value) {
          onText?.(key);
          visit(value[key], depth + 1);
        }
    };
    for (const document of documents) visit(document, 1);
    return values;
  }

  #refuse(problem: string): never {
    throw new ReadLimitError(`${this.#values > 0 ? 'with what was read before, ' : ''}it ${problem}: make it smaller`);
  }
}
