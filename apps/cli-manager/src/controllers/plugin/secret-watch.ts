import { type Client, metadataOnly, type ObjectRef } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';

const SecretMetadata = metadataOnly(Secret, { annotations: false });

/** Calls `onChange` when one Secret is other than the version that was read. No Secret is cached for it. */
export async function watchSecret(
  client: Client,
  ref: ObjectRef,
  seen: string | undefined,
  onChange: () => void,
): Promise<void> {
  const { items, resourceVersion } = await client.snapshot(SecretMetadata, ref);
  if (items[0]?.metadata.resourceVersion !== seen) onChange();
  await client.watch(SecretMetadata, { ...ref, resourceVersion }, ({ type }) => {
    if (type !== 'BOOKMARK') onChange();
  });
}
