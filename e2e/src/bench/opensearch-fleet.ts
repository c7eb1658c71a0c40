// Many clusters of three simulated pods, each answering through a fake.
import { startControlPlane } from '@ballast/cluster';
import { type Condition, defineKind, findCondition, type KubeObject, pause } from '@ballast/framework';
import * as kinds from '@ballast/framework/kinds';
import { declareAt, FakeOpenSearch } from '../opensearch/fake-opensearch.ts';
import { NAMESPACE, startOperator } from './opensearch-setup.ts';
import { countWrites, cpuSeconds, mirror, peakMiB } from './probes.ts';
import { median, type Row } from './verdicts.ts';

const [CLUSTERS, SILENT, EDITS, REST_SECONDS] = [200, 50, 21, 45];
const Cluster = defineKind<KubeObject & { status?: { conditions?: Condition[] } }>({
  group: 'opensearch.org',
  version: 'v1',
  kind: 'OpenSearchCluster',
});
const WRITTEN = [
  Cluster,
  kinds.StatefulSet,
  kinds.Service,
  kinds.ConfigMap,
  kinds.Secret,
  kinds.PodDisruptionBudget,
  kinds.Pod,
  kinds.Event,
];

export async function fleet(stack: AsyncDisposableStack): Promise<Row[]> {
  const { client, pid } = await startOperator(await startControlPlane(), stack);
  const until = await mirror(client, Cluster, NAMESPACE, (cluster) => findCondition(cluster, 'Ready'));
  const fakes = new Map<string, FakeOpenSearch>();
  const began = performance.now();
  for (let index = 0; index < CLUSTERS; index++) {
    const name = `c${index}`;
    const fake = stack.adopt(new FakeOpenSearch([0, 1, 2].map((ordinal) => `${name}-nodes-${ordinal}`)), (one) =>
      one.close(),
    );
    fakes.set(name, fake);
    await declareAt(client, { namespace: NAMESPACE, name }, await fake.listen(), { replicas: 3 });
  }
  const names = [...fakes.keys()];
  await until((seen) => names.every((name) => seen.get(name)?.status === 'True'));
  const readySeconds = (performance.now() - began) / 1000;

  const writes = async (): Promise<number> =>
    (await countWrites(client, WRITTEN)) + [...fakes.values()].flatMap((fake) => fake.writes).length;
  // Kubernetes' own controllers are still writing status and events.
  for (let seen = -1; seen !== (seen = await writes());) await pause(5000);
  const before = { writes: await writes(), cpu: cpuSeconds(pid) };
  await pause(REST_SECONDS * 1000);
  const atRest = { writes: (await writes()) - before.writes, cpu: cpuSeconds(pid) - before.cpu };

  const editMs = async (edited: string[]): Promise<number> => {
    const times: number[] = [];
    for (const name of edited) {
      const start = performance.now();
      const { metadata } = await client.patch(
        Cluster,
        { namespace: NAMESPACE, name },
        { spec: { general: { annotations: { at: String(start) } } } },
      );
      await until((seen) => seen.get(name)?.observedGeneration === metadata.generation);
      times.push(performance.now() - start);
    }
    return median(times);
  };
  const alone = await editMs(names.slice(0, EDITS));
  const silent = names.slice(-SILENT);
  for (const [name, fake] of fakes) fake.isSilent = silent.includes(name);
  await until((seen) => silent.every((name) => seen.get(name)?.reason === 'Unreachable'));
  return [
    [`${CLUSTERS} clusters ready (s)`, readySeconds],
    [`Writes in ${REST_SECONDS} s at rest`, atRest.writes, { atMost: 0 }],
    ['CPU at rest (% of a core)', (100 * atRest.cpu) / REST_SECONDS],
    ['An edit is carried out (ms)', alone],
    [
      `The same, while ${SILENT} others hang (ms)`,
      await editMs(names.slice(EDITS, 2 * EDITS)),
      { atMost: Math.round(2 * alone) },
    ],
    ['Peak memory (MiB)', peakMiB(pid), { atMost: 170 }],
  ];
}
