// A Subscription's memory of its version. It is an annotation, since backup tools drop status.
import { type Client, z } from '@ballast/framework';
import { type ClusterServiceVersion, Subscription } from '@ballast/olm-api';
import { asInstalled } from '../csv/properties.ts';

const RECORD = 'ballast.dev/installed';
/** How long the rest of a backup may take to arrive. */
const RESTORE_MS = 5 * 60_000;

const recordSchema = z.object({
  packageName: z.string(),
  name: z.string(),
  version: z.string(),
  /** Of the Subscription that it was first written on. Another means that this one was restored. */
  uid: z.string(),
});

export function recordOf({ metadata, spec }: Subscription): z.output<typeof recordSchema> | undefined {
  try {
    const record = recordSchema.parse(JSON.parse(metadata.annotations?.[RECORD] ?? ''));
    return record.packageName === spec.name ? record : undefined;
  } catch {
    return undefined;
  }
}

export async function recordInstalled(
  subscription: Subscription,
  csv: ClusterServiceVersion,
  client: Client,
): Promise<void> {
  const [known, { uid }] = [recordOf(subscription), subscription.metadata];
  const { packageName, name, version } = asInstalled(csv);
  if (known?.name === name) return;
  const annotations = { [RECORD]: JSON.stringify({ packageName, name, version, uid: known?.uid ?? uid }) };
  await client.patch(Subscription, subscription.metadata, { metadata: { uid, annotations } });
}

/** Above zero while a restored Subscription may still be followed by its CSV, its plans and its dependencies. */
export function restoreTimeLeftMs(subscription: Subscription): number {
  const { uid, creationTimestamp = '' } = subscription.metadata;
  return (recordOf(subscription)?.uid ?? uid) === uid ? 0 : Date.parse(creationTimestamp) + RESTORE_MS - Date.now();
}
