import {
  type AnyKind,
  type Client,
  Discovery,
  fieldsOf,
  hasStatus,
  isManifest,
  jsonEqual,
  keyOf,
  metadataOnly,
  type ObjectOf,
  type ObjectRef,
  waitFor,
} from '@ballast/framework';
import type { Target } from './writes.ts';

export type Stored = ObjectOf<AnyKind>;

export interface Found {
  kind: AnyKind;
  object: Stored;
  /** Whether Kubernetes made it for a workload, and neither the operator nor the scenario has written it. */
  isDerived: boolean;
  /** What it was before the first run, if it existed then. */
  original: Stored | undefined;
}

/** What Kubernetes makes for a workload, which no write of ours names. */
const DERIVED = [
  ['v1', 'pods'],
  ['v1', 'persistentvolumeclaims'],
  ['apps/v1', 'replicasets'],
  ['apps/v1', 'controllerrevisions'],
  ['batch/v1', 'jobs'],
] as const;

export const idOf = ({ group, plural }: AnyKind, ref: ObjectRef): string => `${plural}.${group} ${keyOf(ref)}`;

/** For `catch`: the object has gone or changed meanwhile, and the next round looks again. */
export function ignoreRace(error: unknown): undefined {
  if (!hasStatus(error, 404, 409)) throw error;
}

/** The objects that a crash test has written. It reads them, and puts the cluster back as it was. */
export class World {
  /** The uid of every object that has been read. */
  readonly uids = new Set<string>();
  /** `PREFIX*`, for each name that the server made up. */
  readonly generated = new Map<string, string>();
  readonly #client: Client;
  readonly #served = new Map<string, AnyKind>();
  readonly #kinds = new Map<string, AnyKind>();
  readonly #originals = new Map<string, { kind: AnyKind; object: Stored }>();
  readonly #lastRead = new Map<string, Stored>();
  /** In the order of their first writes. */
  readonly #written = new Set<string>();
  readonly #namespaces = new Set<string | undefined>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Takes all that exists now as the state from which each run starts. */
  async setStart(): Promise<void> {
    this.#written.clear();
    this.#kinds.clear();
    const kinds = await new Discovery(this.#client).allKinds();
    const watchable = kinds.filter(({ verbs, plural }) => verbs.includes('watch') && plural !== 'events');
    const lists = await Promise.all(watchable.map((kind) => this.#list(kind)));
    for (const [index, kind] of watchable.entries())
      for (const object of lists[index] ?? []) this.#originals.set(idOf(kind, object.metadata), { kind, object });
  }

  async kindOf(
    { apiVersion, plural }: Pick<Target, 'apiVersion' | 'plural'>,
    client: Client,
  ): Promise<AnyKind | undefined> {
    if (!this.#served.has(`${apiVersion}/${plural}`))
      for (const kind of await new Discovery(client).kindsOf(apiVersion))
        this.#served.set(`${apiVersion}/${kind.plural}`, kind);
    return this.#served.get(`${apiVersion}/${plural}`);
  }

  /** Notes a write that has landed, and returns its object's name. */
  async note(kind: AnyKind, { namespace, name: asked }: Target, reply: unknown, client: Client): Promise<string> {
    const name = asked.endsWith('*') && isManifest(reply) ? reply.metadata.name : asked;
    if (name !== asked) this.generated.set(name, asked);
    const { uid } = fieldsOf(fieldsOf(reply).metadata);
    if (typeof uid === 'string') this.uids.add(uid);
    this.#written.add(idOf(kind, { namespace, name }));
    this.#namespaces.add(namespace);
    const hasDerived = ['apps', 'batch'].includes(kind.group);
    const derived = hasDerived
      ? DERIVED.map(([apiVersion, plural]) => this.kindOf({ apiVersion, plural }, client))
      : [];
    for (const one of [kind, ...(await Promise.all(derived))])
      if (one && !this.#kinds.has(`${one.plural}.${one.group}`)) this.#kinds.set(`${one.plural}.${one.group}`, one);
    return name;
  }

  /** What has been made or changed since the start, in the order of the first writes. */
  async read(): Promise<Found[]> {
    const lists = [...this.#kinds.values()].map((kind) => this.#readKind(kind));
    const order = [...this.#written];
    const place = ({ kind, object }: Found): number => order.indexOf(idOf(kind, object.metadata));
    return (await Promise.all(lists)).flat().sort((a, b) => place(a) - place(b));
  }

  /** The objects that existed at the start, and have been deleted. */
  async lost(): Promise<{ kind: AnyKind; object: Stored }[]> {
    const written = [...this.#written].flatMap((id) => this.#originals.get(id) ?? []);
    const live = await Promise.all(written.map(({ kind, object }) => this.#client.get(kind, object.metadata)));
    return written.filter((_, index) => !live[index]);
  }

  /** Removes what was made and is not spared, with no clean-up. Call it while no controller of the operator runs. */
  async remove(isSpared: (found: Found) => boolean): Promise<void> {
    const isEmpty = async (): Promise<boolean> => {
      const made = (await this.read()).filter((found) => !found.original && !isSpared(found));
      for (const found of made.reverse()) await this.#removeOne(found).catch(ignoreRace);
      if (made[0]) throw new Error(`${made[0].kind.kind} ${made[0].object.metadata.name} stays`);
      return true;
    };
    await waitFor('the objects of the last run to go', isEmpty, { intervalMs: 1 });
  }

  /** Puts the cluster back as it was at the start. Call it while no controller of the operator runs. */
  async reset(): Promise<void> {
    await this.remove(() => false);
    for (const { kind, object } of await this.lost()) {
      const metadata = { ...object.metadata, uid: undefined, resourceVersion: undefined };
      await this.#client.create(kind, { ...object, metadata });
    }
    for (const { kind, object, original } of await this.read()) {
      if (!original) continue;
      const as = ({ metadata: { uid, resourceVersion } }: Stored): Stored => ({
        ...original,
        metadata: { ...original.metadata, uid, resourceVersion },
      });
      let restored = await this.#client.update(kind, as(object));
      if (!jsonEqual(restored.status, original.status))
        restored = await this.#client.update(kind, as(restored), { subresource: 'status' });
      this.#originals.set(idOf(kind, object.metadata), { kind, object: restored });
    }
  }

  /** Lists only metadata, since a cluster's CRDs and roles are large, and few of them are ours. */
  async #readKind(kind: AnyKind): Promise<Found[]> {
    const mayDerive = DERIVED.some(([, plural]) => plural === kind.plural);
    const listed = (await this.#client.list(metadataOnly(kind)).catch(ignoreRace)) ?? [];
    const found = listed.map(async ({ metadata }): Promise<Found[]> => {
      const id = idOf(kind, metadata);
      const [original, isDerived] = [this.#originals.get(id)?.object, !this.#written.has(id)];
      if (isDerived && (original || !mayDerive || !this.#namespaces.has(metadata.namespace))) return [];
      const known = this.#lastRead.get(id);
      const isCurrent = known?.metadata.resourceVersion === metadata.resourceVersion;
      const object = isCurrent ? known : await this.#client.get(kind, metadata);
      if (!object) return [];
      this.#lastRead.set(id, object);
      this.uids.add(object.metadata.uid);
      return original && isUnchanged(original, object) ? [] : [{ kind, object, isDerived, original }];
    });
    return (await Promise.all(found)).flat();
  }

  async #removeOne({ kind, object: { metadata } }: Found): Promise<void> {
    // A CRD's own finalizer removes its objects, which would otherwise come back with the next CRD of that name.
    if (metadata.finalizers?.length && kind.plural !== 'customresourcedefinitions')
      await this.#client.patch(kind, metadata, { metadata: { finalizers: null } });
    await this.#client.delete(kind, metadata, { gracePeriodSeconds: 0 });
  }

  async #list(kind: AnyKind): Promise<Stored[]> {
    return (await this.#client.list(kind).catch(ignoreRace)) ?? [];
  }
}

function isUnchanged(original: Stored, object: Stored): boolean {
  const content = (one: Stored): object => ({
    ...one,
    metadata: { ...one.metadata, resourceVersion: '', generation: 0 },
  });
  return jsonEqual(content(original), content(object));
}
