// The scale subresource: `kubectl scale` and a HorizontalPodAutoscaler set a Worker's replicas, as they do a Deployment's.
import { defineController, defineOperator, defineResource, formatSelector, z } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';

/** Runs some pods of an image. */
export const Worker = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Worker',
  spec: z.object({ image: z.string(), replicas: z.int().min(0).default(1) }),
  status: z.object({ replicas: z.int(), selector: z.string() }).partial(),
  scale: {
    specReplicasPath: '.spec.replicas',
    statusReplicasPath: '.status.replicas',
    labelSelectorPath: '.status.selector',
  },
});

const workers = defineController({
  for: Worker,
  owns: [Deployment],
  async reconcile({ metadata: { name }, spec: { image, replicas } }, { apply, status }) {
    const labels = { 'topics.example.com/worker': name };
    const selector = { matchLabels: labels };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'worker', image }] } };
    const deployment = await apply(Deployment, { metadata: { name }, spec: { replicas, selector, template } });
    // An autoscaler reads the metrics of the pods that this selects.
    status.set({ replicas: deployment.status?.replicas ?? 0, selector: formatSelector(selector) });
  },
});

/** Gives each Worker a Deployment. */
export const workerOperator = defineOperator({ name: 'worker-operator', controllers: [workers] });
