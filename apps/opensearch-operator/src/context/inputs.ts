// Users' Secrets and ConfigMaps. Only their metadata is watched, and the few that are used are read when they change.
import {
  type CacheReader,
  type Client,
  keyOf,
  type Kind,
  type KubeObject,
  metadataOnly,
  type ObjectRef,
} from '@ballast/framework';
import { ConfigMap, Secret } from '@ballast/framework/kinds';

export const SecretMetadata = metadataOnly(Secret, { annotations: false });
export const ConfigMapMetadata = metadataOnly(ConfigMap, { annotations: false });

const MAX_REMEMBERED = 2000;

export interface Reader {
  cache: CacheReader;
  client: Client;
}

class Remembered<T extends KubeObject> {
  readonly #kind: Kind<T>;
  readonly #view: Kind;
  readonly #objects = new Map<string, T>();

  constructor(kind: Kind<T>, view: Kind) {
    this.#kind = kind;
    this.#view = view;
  }

  /** Absence is always confirmed, since it makes the operator generate a new key or password. */
  async get(ref: ObjectRef, { cache, client }: Reader): Promise<T | undefined> {
    const key = keyOf(ref);
    const version = cache.get(this.#view, ref)?.metadata.resourceVersion;
    const known = [cache.peek(this.#kind, ref), this.#objects.get(key)].find(
      (one) => one && one.metadata.resourceVersion === version,
    );
    if (known) return known;
    const object = await client.get(this.#kind, ref);
    if (this.#objects.size >= MAX_REMEMBERED) this.#objects.clear();
    if (object) this.#objects.set(key, object);
    return object;
  }
}

export class Inputs {
  readonly secrets = new Remembered(Secret, SecretMetadata);
  readonly configMaps = new Remembered(ConfigMap, ConfigMapMetadata);
}
