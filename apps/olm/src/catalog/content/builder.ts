import { formatJson, messageOf, parseJson } from '@ballast/framework';
import { ReadBudget } from '@ballast/framework/yaml';
import { type CatalogObject, catalogObjectSchema, checkCsvSize, CSV_LIMITS } from '@ballast/olm-api';
import { CapabilityReader } from '../../model/capabilities.ts';
import { parseFailFast } from '../../model/parse-fail-fast.ts';
import { compareText } from '../../model/text.ts';
import { indexBundles } from './bundle-index.ts';
import { bundleOf } from './bundle.ts';
import { checkHeadSizes, FEW_CHANNELS } from './head-limits.ts';
import { CatalogLimitError } from './limit-error.ts';
import { CATALOG_LIMITS, DOCUMENT_LIMITS, FROM_DISK, type Quota, Usage } from './limits.ts';
import { type Deprecations, linkPackage } from './link.ts';
import { sizeOfObject, sizeOfProperties, STORED_BYTES } from './memory-sizes.ts';
import { sizeOf } from './memory.ts';
import type { Catalog, Package, Problem, StoredObject } from './model.ts';
import { Spool } from './spool.ts';

const MAX_MESSAGE = 2000;
const MAX_NAME = 253;
const KNOWN_SCHEMAS = ['olm.package', 'olm.channel', 'olm.bundle', 'olm.deprecations'];

/** Builds a catalog from the objects of a file-based one, in any order. Every other format is converted to those. */
export class CatalogBuilder {
  /** Readers count here what they read, and what they keep while they do. */
  readonly usage: Usage;
  readonly #spool: Spool;
  readonly #reader = new CapabilityReader((json) => this.usage.memory.reserve(sizeOfProperties(json)));
  readonly #packages = new Map<string, Package>();
  readonly #deprecations = new Map<string, Deprecations>();
  readonly #others: StoredObject[] = [];
  readonly #problems: Problem[] = [];
  #objects = 0;
  #warnings = 0;

  private constructor(quota: Quota) {
    this.usage = new Usage(quota);
    this.#spool = new Spool(this.usage.share.disk, quota.bytes);
  }

  /** Builds a catalog from what `fill` adds. If that throws, its disk space and memory budget are released. */
  static async build(
    fill: (builder: CatalogBuilder) => Promise<void> | void,
    quota: Quota = FROM_DISK,
  ): Promise<Catalog> {
    const builder = new CatalogBuilder(quota);
    try {
      await fill(builder);
      return await builder.#finish();
    } catch (error) {
      builder.#spool[Symbol.dispose]();
      builder.usage[Symbol.dispose]();
      throw error;
    }
  }

  /**
   * Adds one object. `json` is its text, if it was read from JSON within the limits. A faulty object is reported and
   * left out.
   */
  add(document: Record<string, unknown>, file: string, json?: Uint8Array): void {
    try {
      if (++this.#objects > CATALOG_LIMITS.objects)
        throw new CatalogLimitError(
          `The catalog has more than the limit of ${CATALOG_LIMITS.objects} objects. Split it.`,
        );
      const bytes = json ?? jsonOf(document);
      const stored = this.#store(bytes, file);
      if (!KNOWN_SCHEMAS.includes(String(document.schema))) this.#others.push(stored);
      // Parsed again from JSON: a string from the YAML parser is a slice, and would keep its whole file in memory.
      else this.#include(objectOf(json ? document : parseJson(bytes.toString()), bytes.length), stored);
    } catch (error) {
      if (error instanceof CatalogLimitError) throw error.in(file);
      this.report({ severity: 'unreadable', file, ...faultIn(document, messageOf(error)) });
    }
  }

  /** Keeps on disk what a reader needs later. It is no part of the catalog. */
  stash(value: object, file: string): StoredObject {
    return this.#store(jsonOf(value), file);
  }

  /** The images of the bundles added so far, by package. A package with no bundle is left out. */
  imagesByPackage(): Map<string, (string | undefined)[]> {
    const owners = [...this.#packages.values()].filter(({ bundles }) => bundles.size > 0);
    return new Map(owners.map(({ name, bundles }) => [name, [...bundles.values()].map(({ image }) => image)]));
  }

  report(problem: Problem): void {
    // However many warnings there are, they are no reason to refuse a catalog.
    if (problem.severity !== 'warning' || ++this.#warnings < CATALOG_LIMITS.warnings) this.#record(problem);
    else if (this.#warnings === CATALOG_LIMITS.warnings)
      this.#record({ ...problem, message: `${problem.message}. Later warnings are not listed` });
  }

  #record({ file, packageName, message, ...rest }: Problem): void {
    // A copy, since a slice of a string keeps the whole string in memory.
    const problem = structuredClone({
      ...rest,
      file: shortened(file, 2 * MAX_MESSAGE),
      packageName: packageName?.slice(0, MAX_NAME),
      message: shortened(message, MAX_MESSAGE),
    });
    this.usage.memory.reserve(sizeOf(problem.file, problem.packageName, problem.message));
    if (this.#problems.push(problem) > CATALOG_LIMITS.problems) {
      const [first = problem] = this.#problems;
      const limit = `It has over ${CATALOG_LIMITS.problems} problems`;
      throw new CatalogLimitError(`${limit}, the first in ${first.file}: ${first.message}`);
    }
  }

  #store(bytes: Uint8Array, file: string): StoredObject {
    this.usage.memory.reserve(STORED_BYTES);
    return this.#spool.store(bytes, file);
  }

  #include(object: CatalogObject, stored: StoredObject): void {
    this.usage.memory.reserve(sizeOfObject(object));
    const owner = this.#package(object.schema === 'olm.package' ? object.name : object.package);
    const refuseRepeat = (first: StoredObject | undefined): void => {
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
      if (owner.channels.size === CATALOG_LIMITS.channels)
        throw new CatalogLimitError(`A package has more than the limit of ${CATALOG_LIMITS.channels} channels.`);
      owner.channels.set(object.name, { ...stored, name: object.name, entries: object.entries, installable: [] });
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

  async #finish(): Promise<Catalog> {
    const packages = new Map([...this.#packages].sort(([a], [b]) => compareText(a, b)));
    for (const owner of packages.values()) {
      await this.usage.share.pace();
      for (const problem of linkPackage(owner, this.#deprecations.get(owner.name) ?? [])) this.report(problem);
      if (owner.channels.size > FEW_CHANNELS) checkHeadSizes(owner);
    }
    const [spool, { usage }] = [this.#spool, this];
    return {
      packages,
      available: indexBundles(packages.values()),
      others: this.#others,
      problems: this.#problems,
      [Symbol.dispose]: () => [spool, usage].forEach((held) => held[Symbol.dispose]()),
    };
  }
}

/** It throws for an object past the limits, which could be stored but never read back. */
function jsonOf(value: object): Buffer {
  new ReadBudget(DOCUMENT_LIMITS).charge([value]);
  const bytes = Buffer.from(formatJson(value));
  new ReadBudget(DOCUMENT_LIMITS).checkBytes(bytes.length, 'expands to text that is');
  return bytes;
}

/** `length` is that of its JSON. A value takes two characters at least, so a short one needs no size check. */
function objectOf(document: unknown, length: number): CatalogObject {
  const object = parseFailFast(catalogObjectSchema, document);
  if (length <= 2 * CSV_LIMITS.values) return object;
  if (object.schema === 'olm.package') checkCsvSize(document, 'its description and icon');
  for (const { type, value } of object.schema === 'olm.bundle' ? object.properties : [])
    if (type === 'olm.csv.metadata') checkCsvSize(value, `property ${type}`);
  return object;
}

/** Cuts out the middle, since a message ends with its remedy. */
function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length / 2)} [...] ${text.slice(-length / 2)}` : text;
}

function faultIn(document: Record<string, unknown>, fault: string): Pick<Problem, 'packageName' | 'message'> {
  const owner = document.schema === 'olm.package' ? document.name : document.package;
  const name = [document.name, owner].find((value) => typeof value === 'string' && value !== '');
  const subject = [document.schema, name].join(' ').trim();
  return {
    packageName: typeof owner === 'string' ? owner : undefined,
    message: `${subject.slice(0, 2 * MAX_NAME)}: ${fault}`,
  };
}
