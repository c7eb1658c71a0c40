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

const MAX_CACHED = 2000;

export interface Reader {
  cache: CacheReader;
  client: Client;
}

/** Reads objects by name in one namespace. */
export interface InputReader {
  secret: (name: string) => Promise<Secret | undefined>;
  configMap: (name: string) => Promise<ConfigMap | undefined>;
}

export type Inputs = (namespace: string, reader: Reader) => InputReader;

type Get<T> = (ref: ObjectRef, reader: Reader) => Promise<T | undefined>;

function readThrough<T extends KubeObject>(kind: Kind<T>, metadataKind: Kind): Get<T> {
  const objects = new Map<string, T>();
  return async (ref, { cache, client }) => {
    const version = cache.get(metadataKind, ref)?.metadata.resourceVersion;
    const known = [cache.peek(kind, ref), objects.get(keyOf(ref))];
    const current = known.find((one) => one && one.metadata.resourceVersion === version);
    if (current) return current;
    // Absence is always confirmed live. A late cache would make the operator replace a CA or a password.
    const object = await client.get(kind, ref);
    if (objects.size >= MAX_CACHED) objects.clear();
    if (object) objects.set(keyOf(ref), object);
    return object;
  };
}

export function createInputs(): Inputs {
  const [secret, configMap] = [readThrough(Secret, SecretMetadata), readThrough(ConfigMap, ConfigMapMetadata)];
  return (namespace, reader) => ({
    secret: (name) => secret({ namespace, name }, reader),
    configMap: (name) => configMap({ namespace, name }, reader),
  });
}

/** Reads a Secret that the spec names in `field`. It throws if the Secret, or one of `keys`, is missing. */
export async function requireSecret(
  from: InputReader,
  name: string,
  field: string,
  keys: string[] = [],
): Promise<Secret> {
  const secret = await from.secret(name);
  if (!secret) throw new Error(`${field}: Secret ${name} does not exist. Create it.`);
  const missing = keys.filter((key) => !secret.data?.[key]);
  if (missing.length > 0) throw new Error(`${field}: Secret ${name} lacks ${missing.join(' and ')}. Add that.`);
  return secret;
}
