// A task on the leader alone: one replica writes a heartbeat, which no object's change would wake a controller for.
import { allow, defineOperator, pause, type Task, timestamp } from '@ballast/framework';
import { ConfigMap } from '@ballast/framework/kinds';

const metadata = { namespace: 'heartbeat-operator', name: 'heartbeat' };

const heartbeat: Task = {
  leaderOnly: true,
  rights: [allow(ConfigMap, ['create']), allow(ConfigMap, ['patch'], { names: [metadata.name] })],
  // The lease is released only after this has returned, so it must watch `signal`.
  async run({ client, log, signal }) {
    while (!signal.aborted) {
      // A task that throws stops the operator, which one missed beat is not worth.
      await client
        .apply(ConfigMap, { metadata, data: { at: timestamp() } }, { fieldManager: 'heartbeat' })
        .catch((error: unknown) => log.warn({ err: error }, 'Missed a heartbeat'));
      await pause(60_000, signal);
    }
  },
};

/** Notes each minute that it is alive. */
export const heartbeatOperator = defineOperator({
  name: metadata.namespace,
  controllers: [],
  tasks: [heartbeat],
  packaging: { watches: 'own', replicas: 2 },
});
