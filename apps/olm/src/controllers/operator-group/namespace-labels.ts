import { allow, defineController, jsonEqual, watch } from '@ballast/framework';
import { Namespace } from '@ballast/framework/kinds';
import { OperatorGroup } from '@ballast/olm-api';
import { NamespaceMetadata } from '../../model/kinds.ts';
import { TARGET_LABEL_PREFIX, targetLabel } from '../../model/membership.ts';

const targetsOf = ({ status }: OperatorGroup): string[] => status?.namespaces?.filter(Boolean) ?? [];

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
    const present = new Set(Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(TARGET_LABEL_PREFIX)));
    const changes = [...wanted.symmetricDifference(present)].map((key) => [key, wanted.has(key) ? '' : null] as const);
    if (changes.length > 0)
      await client.patch(Namespace, metadata, { metadata: { labels: Object.fromEntries(changes) } });
  },
});
