// Patches: a Tuning edits the Deployment of its name, which is someone else's, and leaves the rest of it alone.
import { allow, defineController, defineOperator, defineResource, watch, z } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';

/** Gives a Deployment's first container an image, and one more argument. */
export const Tuning = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Tuning',
  spec: z.object({ image: z.string(), arg: z.string() }),
});

const tunings = defineController({
  for: Tuning,
  watches: [watch(Deployment, ({ metadata }) => [metadata])],
  rights: [allow(Deployment, ['patch'])],
  async reconcile({ metadata, spec: { image, arg } }, { cache, client }) {
    const container = cache.get(Deployment, metadata)?.spec?.template.spec?.containers[0];
    if (!container) return;
    if (container.image !== image) {
      // Containers are merged by name. A merge patch would replace the whole list.
      const template = { spec: { containers: [{ name: container.name, image }] } };
      await client.patch(Deployment, metadata, { spec: { template } }, { strategic: true });
    }
    if (!container.args?.includes(arg)) {
      // The tests make the server refuse the patch if what was read is out of date.
      const path = '/spec/template/spec/containers/0';
      await client.patch(Deployment, metadata, [
        { op: 'test', path: `${path}/name`, value: container.name },
        { op: 'test', path: `${path}/args`, value: container.args ?? null },
        { op: 'add', path: `${path}/args`, value: [...(container.args ?? []), arg] },
      ]);
    }
  },
});

/** Keeps each Deployment tuned. */
export const tuningOperator = defineOperator({ name: 'tuning-operator', controllers: [tunings] });
