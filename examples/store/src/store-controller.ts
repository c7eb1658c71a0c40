import { defineController, editable, formatSelector } from '@ballast/framework';
import { CronJob, Service, StatefulSet } from '@ballast/framework/kinds';
import { Store } from './store.ts';

const PORT = 8080;

export const storeController = defineController({
  for: Store,
  owns: [Service, StatefulSet, CronJob],
  async reconcile({ metadata: { name }, spec }, { apply, status }) {
    const [metadata, labels] = [{ name }, { 'store.example.com/store': name }];
    await apply(Service, { metadata, spec: { clusterIP: 'None', selector: labels, ports: [{ port: PORT }] } });

    const server = {
      name: 'store',
      image: spec.image,
      command: ['httpd', '-f', '-p', String(PORT)],
      resources: editable(spec.resources),
    };
    const selector = { matchLabels: labels };
    const set = await apply(StatefulSet, {
      metadata,
      spec: {
        serviceName: name,
        replicas: spec.replicas,
        selector,
        template: { metadata: { labels }, spec: { containers: [server] } },
      },
    });

    // Its pods must not have the servers' labels, or the Service and an autoscaler would count them.
    const check = { name: 'check', image: spec.image, command: ['nc', name, String(PORT)] };
    await apply(CronJob, {
      metadata,
      spec: {
        schedule: spec.checkSchedule,
        jobTemplate: { spec: { template: { spec: { restartPolicy: 'Never', containers: [check] } } } },
      },
    });

    const { replicas = 0, readyReplicas = 0, updatedReplicas = 0, observedGeneration } = set.status ?? {};
    const counts = [replicas, readyReplicas, updatedReplicas];
    const isReady = observedGeneration === set.metadata.generation && counts.every((count) => count === spec.replicas);
    status.set({ replicas, selector: formatSelector(selector) });
    status.condition({ type: 'Ready', status: isReady, reason: isReady ? 'Available' : 'RollingOut' });
  },
  finalizer: {
    name: 'store.example.com/finish-checks',
    cleanUp({ metadata }, { cache, requeueAfter }) {
      if (cache.get(CronJob, metadata)?.status?.active?.length) requeueAfter(10_000);
    },
  },
});
