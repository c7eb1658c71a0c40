import { describeIssues, formatJson, messageOf, parseJson } from '@ballast/framework';
import { type CatalogObject, catalogObjectSchema } from '@ballast/olm-api';
import { compareText } from '../words.ts';
import { bundleOf } from './bundle.ts';
import { CapabilityReader } from './capabilities.ts';
import { type Deprecations, linkPackage } from './link.ts';
import type { Catalog, Package, Problem, Stored } from './model.ts';
import { offersOf } from './offers.ts';
import { CatalogLimitError } from './scratch.ts';
import { Spool } from './spool.ts';
import { storedAt } from './stored.ts';

const CATALOG_LIMITS = { bytes: 4 * 2 ** 30, objects: 500_000, problems: 10_000 } as const;

const KNOWN_SCHEMAS = ['olm.package', 'olm.channel', 'olm.bundle', 'olm.deprecations'];

/** Gathers the objects of a file-based catalog, in any order. Every other layout is first turned into those. */
export class CatalogBuilder {
  readonly #spool: Spool;
  readonly #reader = new CapabilityReader();
  readonly #packages = new Map<string, Package>();
  readonly #deprecations = new Map<string, Deprecations>();
  readonly #others: Stored[] = [];
  readonly #problems: Problem[] = [];
  #objects = 0;

  private constructor(maxBytes: number) {
    this.#spool = new Spool(maxBytes);
  }

  /** Makes a catalog of what `fill` adds. */
  static async build(
    fill: (builder: CatalogBuilder) => Promise<void> | void,
    maxBytes: number = CATALOG_LIMITS.bytes,
  ): Promise<Catalog> {
    const builder = new CatalogBuilder(maxBytes);
    try {
      await fill(builder);
      return builder.#finish();
    } catch (error) {
      builder.#spool[Symbol.dispose]();
      throw error;
    }
  }

  /** Adds one object. `json` is its text, if it was read from JSON. A faulty object is reported and left out. */
  add(document: Record<string, unknown>, file: string, json?: Uint8Array): void {
    if (++this.#objects > CATALOG_LIMITS.objects) {
      throw new CatalogLimitError(
        `The catalog has more than the limit of ${CATALOG_LIMITS.objects} objects. Split it.`,
      );
    }
    const bytes = json ?? Buffer.from(formatJson(document));
    const stored = storedAt(this.#spool, this.#spool.append(bytes), file);
    if (!KNOWN_SCHEMAS.includes(String(document.schema))) {
      this.#others.push(stored);
      return;
    }
    try {
      // A string from the YAML parser is a slice of its file, and would keep all of that in memory.
      const parsed = catalogObjectSchema.safeParse(json ? document : parseJson(bytes.toString()));
      if (!parsed.success) throw new Error(describeIssues(parsed.error));
      this.#include(parsed.data, stored);
    } catch (error) {
      this.report({ severity: 'unreadable', file, ...faultIn(document, messageOf(error)) });
    }
  }

  report(problem: Problem): void {
    if (this.#problems.push(problem) > CATALOG_LIMITS.problems) {
      const [{ file, message } = problem] = this.#problems;
      throw new CatalogLimitError(`It has over ${CATALOG_LIMITS.problems} problems, the first in ${file}: ${message}`);
    }
  }

  #include(object: CatalogObject, stored: Stored): void {
    const owner = this.#package(object.schema === 'olm.package' ? object.name : object.package);
    const refuseRepeat = (first: Stored | undefined): void => {
      if (first) throw new Error(`it is also defined in ${first.file}. Keep one of the two`);
    };
    if (object.schema === 'olm.package') {
      refuseRepeat(owner.definition);
      owner.definition = stored;
      owner.defaultChannel = object.defaultChannel ?? '';
    } else if (object.schema === 'olm.deprecations') {
      refuseRepeat(owner.deprecations);
      owner.deprecations = stored;
      this.#deprecations.set(owner.name, object.entries);
    } else if (!object.name) throw new Error('its name is empty');
    else if (object.schema === 'olm.channel') {
      refuseRepeat(owner.channels.get(object.name));
      owner.channels.set(object.name, { ...stored, name: object.name, entries: object.entries, offered: [] });
    } else {
      refuseRepeat(owner.bundles.get(object.name));
      owner.bundles.set(object.name, bundleOf(object, stored, this.#reader));
    }
  }

  #package(name: string): Package {
    const found = this.#packages.get(name) ?? { name, defaultChannel: '', channels: new Map(), bundles: new Map() };
    this.#packages.set(name, found);
    return found;
  }

  #finish(): Catalog {
    const packages = new Map([...this.#packages].sort(([a], [b]) => compareText(a, b)));
    const linked = [...packages.values()].flatMap((one) => linkPackage(one, this.#deprecations.get(one.name) ?? []));
    const spool = this.#spool;
    return {
      packages,
      offers: offersOf(packages.values()),
      others: this.#others,
      problems: [...this.#problems, ...linked],
      [Symbol.dispose]: () => spool[Symbol.dispose](),
    };
  }
}

function faultIn(document: Record<string, unknown>, fault: string): Pick<Problem, 'packageName' | 'message'> {
  const owner = document.schema === 'olm.package' ? document.name : document.package;
  const name = [document.name, owner].find((value) => typeof value === 'string' && value !== '');
  return {
    packageName: typeof owner === 'string' ? owner : undefined,
    message: `${[document.schema, name].join(' ').trim()}: ${fault}`,
  };
}
