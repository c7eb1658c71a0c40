// Takes back the registry's login that an earlier `up` put in the cluster.
import { type Client, Discovery, fieldsOf, getManaged, z } from '@ballast/framework';
import { Secret } from '@ballast/framework/kinds';
import { describe, entryOf, FIELD_MANAGER, type Inventory } from './inventory.ts';
import { step } from './progress.ts';
import { PULL_SECRET } from './pull-secret.ts';
import { PLUGIN_SERVICE, pluginSample } from './samples.ts';

const pluginSchema = z.object({
  spec: z.object({ platforms: z.array(z.object({ image: z.string(), imagePullSecret: z.string().optional() })) }),
});

export async function withdrawPullLogin(client: Client, inventory: Inventory): Promise<void> {
  for (const entry of inventory.entries.filter(({ kind, name }) => kind === Secret.kind && name === PULL_SECRET)) {
    const { object: secret, managedFields = [] } = (await getManaged(client, Secret, entry)) ?? {};
    if (secret && !holdsOurLogin(managedFields)) {
      step(`Keeping ${describe(entry)}, whose login someone else has written`);
      continue;
    }
    if (entry.namespace === PLUGIN_SERVICE.namespace) await detachPlugin(client, inventory);
    if (secret) {
      await client.delete(Secret, secret.metadata, { resourceVersion: secret.metadata.resourceVersion });
      step(`Deleted ${describe(entry)}, which held a login`);
    }
    await inventory.replace(inventory.entries.filter((other) => other !== entry));
  }
}

/** The inventory knows only the name, under which a user may since have put their own login. */
function holdsOurLogin(managedFields: readonly Record<string, unknown>[]): boolean {
  return managedFields.some(
    ({ manager, operation, fieldsV1 }) =>
      manager === FIELD_MANAGER &&
      operation === 'Apply' &&
      'f:.dockerconfigjson' in fieldsOf(fieldsOf(fieldsV1)['f:data']),
  );
}

/** Unlike a pod, the sample Plugin fails if the Secret that it names is missing. */
async function detachPlugin(client: Client, inventory: Inventory): Promise<void> {
  const entry = entryOf(pluginSample(''));
  const kind = inventory.has(entry) ? await new Discovery(client).find(entry) : undefined;
  const [platform] = pluginSchema.safeParse(kind && (await client.get(kind, entry))).data?.spec.platforms ?? [];
  if (platform?.imagePullSecret === PULL_SECRET) await inventory.apply(pluginSample(platform.image));
}
