import { type CacheReader, type Client, isConflict } from '@ballast/framework';
import { Subscription, Operator } from '@ballast/olm-api';
import { componentLabel, operatorName } from '../../model/names.ts';

/** Makes a Subscription's Operator if it is missing, and labels the Subscription as a part of it. */
export async function ensureOperator(
  { metadata, spec }: Subscription,
  cache: CacheReader,
  client: Client,
): Promise<void> {
  const name = operatorName(spec.name, metadata.namespace);
  // Not a valid object name. No package has such a name either, which the Subscription's status already says.
  if (!/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/.test(name) || /[.-]\.|\.-/.test(name)) return;
  const label = componentLabel(name);
  if (metadata.labels?.[label] === undefined)
    await client.patch(Subscription, metadata, { metadata: { labels: { [label]: '' } } });
  if (cache.get(Operator, { name })) return;
  await client.create(Operator, { metadata: { name }, spec: {} }).catch((error: unknown) => {
    if (!isConflict(error)) throw error;
  });
}
