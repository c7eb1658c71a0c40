// The causes that only a real scheduler and kubelet produce, and their wording from one retry to the next.
import { readRollout } from '@ballast/framework';
import { Deployment, Pod } from '@ballast/framework/kinds';
import { describeUnless, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { expect, test, vi } from 'vitest';

describeUnless(whyNoRealPods(), 'a rollout on a real node', () => {
  const cluster = useRealCluster();
  const crash = {
    command: ['sh', '-c', 'echo "$(date +%T) no licence"; sleep 2; exit 3'],
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const restartsOf = ({ status }) =>
    [...(status.initContainerStatuses ?? []), ...status.containerStatuses][0].restartCount;
  const hasRestarted = (pod) => restartsOf(pod) >= 3;
  const backsOff = ({ status }) => status.containerStatuses[0].state.waiting.reason === 'ImagePullBackOff';
  const neverReady = { readinessProbe: { exec: { command: ['false'] } } };

  test.concurrent.each([
    ['Unschedulable', /cannot be scheduled: .*Insufficient cpu/, { main: { resources: { requests: { cpu: '999' } } } }],
    [
      'ImagePull',
      /container main cannot pull image absent: .*not found/,
      { main: { image: 'absent' }, until: backsOff },
    ],
    ['ContainerSetup', /secret "absent" not found/, { main: { envFrom: [{ secretRef: { name: 'absent' } }] } }],
    [
      'Crash',
      /container main keeps crashing \(exit code 3\): .* no licence/,
      { main: { ...crash, ...neverReady }, until: hasRestarted },
    ],
    ['Crash', /init container setup keeps crashing \(exit code 3\)/, { setup: crash, until: hasRestarted }],
    [
      'Crash',
      /keeps crashing \(exit code 128, StartError\): .*no such file/,
      { main: { command: ['/absent'] }, until: hasRestarted },
    ],
  ])(
    '%s is named, in words that last through retries: %s',
    async (cause, words, { main, setup, until = () => true }) => {
      const { client } = cluster;
      const [metadata, labels] = [{ namespace: await cluster.namespace(), name: 'app' }, { app: 'app' }];
      const container = (name, fields) => ({ name, image: 'busybox', command: ['sleep', 'infinity'], ...fields });
      const pod = { containers: [container('main', main)], initContainers: setup && [container('setup', setup)] };
      await client.create(Deployment, {
        metadata,
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
      });

      const said = [];
      let reported;
      const look = async () => {
        const { message, podProblem } = await readRollout(client, await client.get(Deployment, metadata), reported);
        if ((reported || podProblem) && message !== said.at(-1)) said.push(message);
        reported = podProblem;
        return podProblem !== undefined && (await client.list(Pod, { namespace: metadata.namespace })).every(until);
      };
      await vi.waitUntil(look, { timeout: 180_000, interval: 250 });
      expect([reported.cause, said]).toEqual([cause, [expect.stringMatching(words)]]);
    },
  );
});
