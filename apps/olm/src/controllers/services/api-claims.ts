// Writes an OperatorGroup's claims on APIs. model/provided-apis.ts says which it may have.

import { type Client, type CacheReader, KeyedLimiter } from '@ballast/framework';
import { OperatorGroup } from '@ballast/olm-api';
import type { Membership, Refusal } from '../../model/membership.ts';
import { apiConflict, claimsOf, PROVIDED_APIS } from '../../model/provided-apis.ts';

/** Sets a group's claims, on condition that it has not changed since it was read. */
export async function setClaims(group: OperatorGroup, apis: readonly string[], client: Client): Promise<void> {
  const value = [...new Set(apis)].sort().join(',');
  if (value === claimsOf(group).sort().join(',') || group.spec.staticProvidedAPIs) return;
  const { resourceVersion } = group.metadata;
  await client.patch(OperatorGroup, group.metadata, {
    metadata: { resourceVersion, annotations: { [PROVIDED_APIS]: value } },
  });
}

/** Makes claims one at a time, so that two CSVs cannot both find an API free. */
export class ApiClaims {
  readonly #limiter = new KeyedLimiter(1);

  claim(
    apis: readonly string[],
    { group: known, targets }: Membership,
    cache: CacheReader,
    client: Client,
  ): Promise<Refusal | undefined> {
    return this.#limiter.run('claims', async () => {
      const group = cache.get(OperatorGroup, known.metadata) ?? known;
      const conflict = apiConflict(apis, { group, targets }, cache);
      if (!conflict) await setClaims(group, [...claimsOf(group), ...apis], client);
      return conflict;
    });
  }
}
