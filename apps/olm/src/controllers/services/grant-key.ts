// The key that signs grants. A CSV's status alone proves nothing: a restore writes it, and so can a namespace's admin.
import { createHmac, randomBytes } from 'node:crypto';
import { type CacheReader, type Client, crdNameOf, secretData, secretText } from '@ballast/framework';
import { CustomResourceDefinition, Secret } from '@ballast/framework/kinds';
import { ClusterServiceVersion } from '@ballast/olm-api';
import type { GrantKey } from '../../model/grant.ts';
import { plainOwner } from '../../model/ownership.ts';

/** Every cluster has this namespace, also where OLM runs from outside, and no tenant can read it. */
const KEY_SECRET = { namespace: 'kube-system', name: 'olm-grant-key' };

/** Reads the key once, and makes it if there is none. */
export class GrantKeyStore {
  #key: Promise<GrantKey> | undefined;

  get({ cache, client }: { cache: CacheReader; client: Client }): Promise<GrantKey> {
    this.#key ??= load(cache, client).catch((error: unknown) => {
      this.#key = undefined;
      throw error;
    });
    return this.#key;
  }
}

async function load(cache: CacheReader, client: Client): Promise<GrantKey> {
  // Owned by the CSV CRD, so that uninstalling OLM deletes it.
  const crd = cache.get(CustomResourceDefinition, { name: crdNameOf(ClusterServiceVersion) });
  const metadata = { ...KEY_SECRET, ownerReferences: crd && [plainOwner(crd)] };
  const secret =
    (await client.get(Secret, KEY_SECRET)) ??
    (await client.create(Secret, {
      metadata,
      immutable: true,
      data: secretData({ key: randomBytes(32).toString('hex') }),
    }));
  const key = secretText(secret, 'key');
  if (!key) throw new Error(`Secret ${KEY_SECRET.namespace}/${KEY_SECRET.name} has no data.key. Delete it.`);
  return {
    createdAt: secret.metadata.creationTimestamp ?? '',
    sign: (uid, grant) => createHmac('sha256', key).update(`${uid} ${grant}`).digest('hex'),
  };
}
