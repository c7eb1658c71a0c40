import { expect, onTestFinished, test, vi } from 'vitest';
import { watchIncidents } from './watchdog.ts';

/** Watches for 20 s of a mocked clock. Each pod has a health, or no manager. A call for no pod goes to the first. */
async function incidentsOf(pods, uuid = 'ours') {
  const end = new AbortController();
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const search = {
    readyPods: async () => pods,
    async ask(path, { pod = pods[0] } = {}) {
      if (pod === pods[0] && path.includes('health')) now += 5000;
      if (now >= 20_000) end.abort();
      if (!pod.health) throw new Error('no manager');
      return { status: pod.health, cluster_uuid: uuid };
    },
  };
  return [...(await watchIncidents(search, 'ours', end.signal))];
}

test('a quorum is lost when no pod has a manager', async () => {
  expect(await incidentsOf([{}, {}])).toEqual(['lost quorum']);
});

test('one pod without a manager is no lost quorum, and hides no other incident', async () => {
  expect(await incidentsOf([{}, { health: 'red' }], 'theirs')).toEqual(['changed UUID', 'red health']);
});
