// The original's metrics. They are read from each cluster's last pass, so a series goes with its cluster.
import { DAY_MS, keyOf, type ObjectRef, type Sample, type Task } from '@ballast/framework';
import { type Observation, versionsIn } from '../../client/observe.ts';

export interface Snapshot {
  observation: Observation | undefined;
  /** When each certificate ends. */
  expiries: { interface: string; node: string; at: number }[];
  failedSteps: string[];
}

const GAUGES: Record<string, [help: string, labels: string[], read: (snapshot: Snapshot) => Sample[]]> = {
  info: [
    '1 for each version that some node runs',
    ['version'],
    ({ observation }) => versionsIn(observation).map((version) => [{ version }, 1]),
  ],
  health: [
    '0 green, 1 yellow, 2 red, -1 unknown',
    [],
    ({ observation }) => [[{}, ['green', 'yellow', 'red'].indexOf(observation?.health ?? '')]],
  ],
  shards: [
    'Shards by state',
    ['status'],
    ({ observation }) => Object.entries(observation?.shardCounts ?? {}).map(([status, count]) => [{ status }, count]),
  ],
  tls_certificate_remaining_days: [
    'Days until a certificate ends',
    ['interface', 'node'],
    ({ expiries }) => expiries.map(({ at, ...labels }) => [labels, (at - Date.now()) / DAY_MS]),
  ],
  reconcile_error: [
    '1 while a reconciler fails',
    ['reconciler'],
    ({ failedSteps }) => failedSteps.map((reconciler) => [{ reconciler }, 1]),
  ],
};

export class ClusterMetrics {
  readonly #snapshots = new Map<string, [ObjectRef, Snapshot]>();

  readonly task: Task = {
    run: ({ metrics }) => {
      for (const [name, [help, labels, read]] of Object.entries(GAUGES)) {
        const samples = (): Sample[] =>
          [...this.#snapshots.values()].flatMap(([{ namespace = '', name: opensearch_cluster }, snapshot]) =>
            read(snapshot).map(([own, value]): Sample => [{ namespace, opensearch_cluster, ...own }, value]),
          );
        metrics.sampled(`opensearch_operator_cluster_${name}`, help, samples, [
          'namespace',
          'opensearch_cluster',
          ...labels,
        ]);
      }
      return Promise.resolve();
    },
  };

  record({ namespace, name }: ObjectRef, snapshot: Snapshot | undefined): void {
    if (snapshot) this.#snapshots.set(keyOf({ namespace, name }), [{ namespace, name }, snapshot]);
    else this.#snapshots.delete(keyOf({ namespace, name }));
  }
}
