import {
  type Client,
  Discovery,
  keyOf,
  type KubeObject,
  type Manifest,
  type ObjectRef,
  parseWith,
  waitFor,
  z,
} from '@ballast/framework';
import { ConfigMap, Namespace } from '@ballast/framework/kinds';

const entrySchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  namespace: z.string().optional(),
});

/** One object that `up` made, or had an operator make. */
export type Entry = z.output<typeof entrySchema>;

export const FIELD_MANAGER = 'ballast';
const RECORD = { namespace: 'kube-system', name: 'ballast-up' };

export function entryFor({ apiVersion, kind }: Pick<Entry, 'apiVersion' | 'kind'>, ref: ObjectRef): Entry {
  return { apiVersion, kind, name: ref.name, namespace: ref.namespace };
}

export function entryOf(object: Manifest | KubeObject): Entry {
  return entryFor(object, object.metadata);
}

export function describe(entry: Entry): string {
  return `${entry.kind} ${keyOf(entry)}`;
}

function groupOf({ apiVersion }: Entry): string {
  return apiVersion.replace(/\/?[^/]+$/, '');
}

/** Whether two entries name one object. The version of its API does not matter: each is a view of the same object. */
export function isSame(one: Entry, other: Entry): boolean {
  return describe(one) === describe(other) && groupOf(one) === groupOf(other);
}

/** What `up` made, in order. It is kept in the cluster, and written before each object, so a crash loses no entry. */
export class Inventory {
  readonly #client: Client;
  readonly #discovery: Discovery;
  #entries: Entry[];

  private constructor(client: Client, entries: Entry[]) {
    this.#client = client;
    this.#discovery = new Discovery(client);
    this.#entries = entries;
  }

  static async read(client: Client): Promise<Inventory> {
    const text = (await client.get(ConfigMap, RECORD))?.data?.objects ?? '[]';
    return new Inventory(client, parseWith(z.array(entrySchema), JSON.parse(text), `ConfigMap ${keyOf(RECORD)}`));
  }

  get entries(): readonly Entry[] {
    return this.#entries;
  }

  /** Whether `up` made the object. */
  has(entry: Entry): boolean {
    return this.#entries.some((known) => isSame(known, entry));
  }

  /** Whether the object exists, and `up` did not make it. */
  async isForeign(entry: Entry): Promise<boolean> {
    if (this.has(entry)) return false;
    const kind = await this.#discovery.find(entry);
    return kind !== undefined && (await this.#client.get(kind, entry)) !== undefined;
  }

  /** Records objects that are about to be made. One that exists already is left out, or `down` would delete it. */
  async record(...entries: Entry[]): Promise<void> {
    const fresh: Entry[] = [];
    for (const entry of entries) if (!this.has(entry) && !(await this.isForeign(entry))) fresh.push(entry);
    if (fresh.length > 0) await this.replace([...this.#entries, ...fresh]);
  }

  /** Creates or updates objects. A namespace that is someone else's is used as it is; anything else of theirs is an error. */
  async apply(...manifests: Manifest[]): Promise<void> {
    await this.record(...manifests.map(entryOf));
    for (const manifest of manifests) {
      const entry = entryOf(manifest);
      if (this.has(entry)) {
        const kind = await waitFor(`the API ${manifest.apiVersion}`, () => this.#discovery.find(manifest));
        await this.#client.apply(kind, manifest, { fieldManager: FIELD_MANAGER });
      } else if (entry.kind !== Namespace.kind)
        throw new Error(`${describe(entry)} exists, and is not ours to change.`);
    }
  }

  async replace(entries: Entry[]): Promise<void> {
    const configMap = { metadata: RECORD, data: { objects: JSON.stringify(entries) } };
    if (entries.length > 0) await this.#client.apply(ConfigMap, configMap, { fieldManager: FIELD_MANAGER });
    else await this.#client.delete(ConfigMap, RECORD);
    this.#entries = entries;
  }
}
