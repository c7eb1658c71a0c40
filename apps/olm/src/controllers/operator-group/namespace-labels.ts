import { allow, defineController, jsonEqual, watch } from '@ballast/framework';
import { Namespace } from '@ballast/framework/kinds';
import { OperatorGroup } from '@ballast/olm-api';
import { NamespaceMetadata } from '../../model/kinds.ts';

const PREFIX = 'olm.operatorgroup.uid/';

const targetsOf = ({ status }: OperatorGroup): string[] => status?.namespaces?.filter(Boolean) ?? [];

/** The label on each target of a group, by which its operators' webhooks select them. */
export function targetLabel({ metadata }: OperatorGroup): string {
  return PREFIX + metadata.uid;
}

export const namespaceLabelController = defineController({
  for: NamespaceMetadata,
  watches: [
    watch(OperatorGroup, (group) => targetsOf(group).map((name) => ({ name })), {
      when: (old, group) => !jsonEqual(targetsOf(old), targetsOf(group)),
    }),
  ],
  rights: [allow(Namespace, ['patch'])],
  async reconcile({ metadata }, { cache, client }) {
    const wanted = new Set(cache.lookup(OperatorGroup, targetsOf, metadata.name).map(targetLabel));
    const present = new Set(Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(PREFIX)));
    const changes = [...wanted.symmetricDifference(present)].map((key) => [key, wanted.has(key) ? '' : null] as const);
    if (changes.length > 0)
      await client.patch(Namespace, metadata, { metadata: { labels: Object.fromEntries(changes) } });
  },
});
