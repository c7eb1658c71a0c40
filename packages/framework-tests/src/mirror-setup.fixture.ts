import { ConfigMap } from '@ballast/framework/kinds';
import { expect } from 'vitest';
import { Mirror, mirrorOperator } from './mirror.fixture.ts';

/** A namespace of Mirrors, and ways to change them behind an operator's back. */
export async function mirrorFixture(cluster) {
  const { client } = cluster;
  const namespace = await cluster.namespace();
  const ref = (name) => ({ namespace, name });
  const create = (name, size = 1) => client.create(Mirror, { metadata: ref(name), spec: { size } });
  const resize = (name, size) => client.patch(Mirror, ref(name), { spec: { size } });
  const forgotten = new Set();
  const operator = mirrorOperator({ forget: ({ name }) => void forgotten.add(name) });

  async function unconverged() {
    const [mirrors, copies] = await Promise.all([Mirror, ConfigMap].map((kind) => client.list(kind, { namespace })));
    const isDone = ({ metadata, spec, status }) => {
      const copy = copies.find((candidate) => candidate.metadata.name === metadata.name);
      const owner = copy?.metadata.ownerReferences[0].uid;
      return status?.size === spec.size && owner === metadata.uid && copy.data.size === String(spec.size);
    };
    return mirrors.filter((mirror) => !isDone(mirror)).map(({ metadata }) => metadata.name);
  }
  // A restarted API server can refuse owner references to a custom kind for 30 s.
  const converged = () => expect.poll(unconverged, { timeout: 60_000 }).toEqual([]);

  await cluster.install(Mirror);
  for (const name of ['edited', 'deleted', 'replaced', 'drifted', 'robbed']) await create(name);
  return {
    namespace,
    operator,
    forgotten,
    ref,
    create,
    resize,
    unconverged,
    converged,
    async run(options) {
      const running = await cluster.run(operator, { namespaces: [namespace], ...options });
      await converged();
      await running.settled();
      return running;
    },
    /** Makes one change of each sort, each to an object of its own, so that no event makes up for another. */
    async change() {
      await create('added');
      await resize('edited', 2);
      await client.delete(Mirror, ref('deleted'));
      await client.delete(Mirror, ref('replaced'));
      await create('replaced', 3);
      await client.patch(ConfigMap, ref('drifted'), { data: { size: 'drift' } });
      await client.delete(ConfigMap, ref('robbed'));
    },
    /** Waits until the operator has acted on every part of `change`, and has then come to rest. */
    async recovered(running) {
      await converged();
      await expect.poll(() => [...forgotten]).toContain('deleted');
      await running.expectIdle();
    },
  };
}
