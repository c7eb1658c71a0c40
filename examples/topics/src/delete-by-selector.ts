// Deleting by selector: a Preview takes along the ConfigMaps that a pipeline has labelled for it, which it does not own.
import { allow, defineController, defineOperator, defineResource, z } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';

/** Stands for everything that is labelled with its uid. */
export const Preview = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Preview',
  spec: z.object({}).optional(),
});

const previews = defineController({
  for: Preview,
  rights: [allow(ConfigMap, 'deleteAll')],
  reconcile() {},
  finalizer: {
    name: 'topics.example.com/preview',
    // For children that were applied, `prune` is safer: anyone can set a label.
    async cleanUp({ metadata: { namespace, uid } }, { client }) {
      await client.deleteAll(ConfigMap, {
        namespace,
        selector: { matchLabels: { 'topics.example.com/preview': uid } },
      });
    },
  },
});

/** Clears up after each Preview. */
export const previewOperator = defineOperator({ name: 'preview-operator', controllers: [previews] });
