// Kubernetes' own types in a spec: the API server checks their fields, so kubectl refuses `resources: { limts: ... }`.
import { defineController, defineOperator, defineResource, z } from '@ballast/framework';
import { Deployment } from '@ballast/framework/kinds';
import * as k8s from '@ballast/framework/schemas';

/** Runs an image, with the settings that a pod has. */
export const Daemon = defineResource({
  group: 'topics.example.com',
  version: 'v1',
  kind: 'Daemon',
  spec: z.object({
    image: z.string(),
    resources: k8s.resourceRequirements().optional(),
    tolerations: z.array(k8s.toleration()).optional(),
  }),
});

const daemons = defineController({
  for: Daemon,
  owns: [Deployment],
  async reconcile({ metadata: { name }, spec: { image, resources, tolerations } }, { apply }) {
    const labels = { 'topics.example.com/daemon': name };
    const template = { metadata: { labels }, spec: { tolerations, containers: [{ name: 'main', image, resources }] } };
    await apply(Deployment, { metadata: { name }, spec: { selector: { matchLabels: labels }, template } });
  },
});

/** Gives each Daemon a Deployment. */
export const daemonOperator = defineOperator({ name: 'daemon-operator', controllers: [daemons] });
