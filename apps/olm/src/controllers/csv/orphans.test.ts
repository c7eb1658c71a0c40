import { Service } from '@ballast/framework/kinds';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { APIService, WEBHOOK_KINDS } from '../../model/kinds.ts';
import { ownerLabels } from '../../model/ownership.ts';
import { createOlm } from '../../operator.ts';
import { applyByHand } from '../../testing/by-hand.fixture.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';

const cluster = useControlPlane();
const { tenant } = olmFixture(cluster);
let [olm, team] = [];

const api = (name, service) => ({
  metadata: { name: `v1.${name}.example.com` },
  spec: { group: `${name}.example.com`, version: 'v1', groupPriorityMinimum: 50, versionPriority: 5, service },
});
const hook = (name, service) => ({
  metadata: { name },
  webhooks: [
    { name: `${name}.example.com`, admissionReviewVersions: ['v1'], sideEffects: 'None', clientConfig: { service } },
  ],
});
const serviceOf = (name) => ({ namespace: team.namespace, name });
const ownedBy = (name, namespace = team.namespace) => ownerLabels({ namespace, name });
const create = (kind, draft, labels) =>
  cluster.client.create(kind, { ...draft, metadata: { ...draft.metadata, labels } });

beforeAll(async () => {
  olm = await cluster.run(createOlm());
  team = await tenant();
  await team.create(Service, 'running', { ports: [{ port: 443 }] });
  await applyByHand(team, 'waiting', { minKubeVersion: '99.0.0' });
});

describe.each([
  ['an APIService', APIService, api],
  ['a validating webhook', WEBHOOK_KINDS.ValidatingAdmissionWebhook, hook],
  ['a mutating webhook', WEBHOOK_KINDS.MutatingAdmissionWebhook, hook],
])('%s', (_, kind, draftOf) => {
  test('is deleted when its CSV and its Service have both gone, and only then', async () => {
    const kept = [
      await create(kind, draftOf('unlabelled', serviceOf('absent'))),
      await create(kind, draftOf('claimed', serviceOf('absent')), ownedBy('waiting.v1.0.0')),
      await create(kind, draftOf('served', serviceOf('running')), ownedBy('gone.v1.0.0')),
    ];
    const orphan = await create(kind, draftOf('orphan', serviceOf('absent')), ownedBy('gone.v1.0.0'));
    await expect.poll(() => cluster.client.get(kind, orphan.metadata)).toBeUndefined();
    await olm.settled();
    for (const { metadata } of kept) expect(await cluster.client.get(kind, metadata)).toBeDefined();
  });
});

test('an APIService with no Service is deleted once its labels name a CSV in a namespace that has gone', async () => {
  const { metadata } = await create(APIService, api('local'));
  await cluster.client.patch(APIService, metadata, { metadata: { labels: ownedBy('gone.v1.0.0', 'gone') } });
  await expect.poll(() => cluster.client.get(APIService, metadata)).toBeUndefined();
});
