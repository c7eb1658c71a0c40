import { findCondition } from '@ballast/framework';
import { ConfigMap, CustomResourceDefinition } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import {
  CATALOG_FOLDER_LABEL,
  CatalogSource,
  ClusterServiceVersion,
  InstallPlan,
  Subscription,
} from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, csvOf, inline, needs, owning } from '../../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, push, pushCatalog, tenant } = olmFixture(cluster);
const MANUAL = { installPlanApproval: 'Manual' };
const BROKEN = ['c/library/index.yaml', 'schema: olm.channel\npackage: library\nentries: ['];
let olm, library, other;

const pushFiles = (name, files) => push(`${name}:latest`, files, { [CATALOG_FOLDER_LABEL]: '/c' });

beforeEach(async () => {
  olm = await cluster.run(createOlm());
});

beforeAll(async () => {
  await cluster.authorize(createOlm());
  [library, other] = await Promise.all([publish('library', ['1.0.0']), publish('other', ['1.0.0'])]);
  await offer(
    publish('app', ['1.0.0', '2.0.0'], {
      properties: (version) => (version === '2.0.0' ? [needs('library', '1.x')] : []),
    }),
    publish('plain', ['1.0.0']),
    publish('partial', ['1.0.0'], {
      others: () => [crdOf('Part')],
      spec: () => owning('Part'),
      properties: () => [inline(csvOf('partial', '1.0.0', owning('Part')))],
    }),
  );
});

/** A tenant with a catalog `preferred`, and perhaps a lesser one, that offer the library. */
async function teamWith(...names) {
  const team = await tenant();
  for (const [index, name] of names.entries()) {
    const image = await pushCatalog(`${team.namespace}-${name}`, library);
    await team.create(CatalogSource, name, { sourceType: 'grpc', image, priority: 5 - index });
    await team.inState(name, 'READY');
  }
  return { ...team, image: `${team.namespace}-preferred` };
}

async function restart() {
  await olm.stop();
  olm = await cluster.run(createOlm());
}

test.each([
  ['wholly', () => [BROKEN]],
  ['in part', () => [BROKEN, ['c/other/index.yaml', formatDocuments(other)]]],
])('after a restart, a catalog that is %s unreadable changes no plan, and gives way to no other', async (_, files) => {
  const [waiting, fresh, alone] = await Promise.all([
    teamWith('preferred', 'lesser'),
    teamWith('preferred', 'lesser'),
    teamWith('preferred'),
  ]);
  const direct = { ...MANUAL, source: 'preferred', sourceNamespace: alone.namespace };
  await Promise.all([waiting.subscribe('app', MANUAL), alone.subscribe('library', direct)]);
  const plans = [await waiting.waitingPlan('app'), await alone.waitingPlan('library')];
  for (const team of [waiting, fresh, alone]) await pushFiles(team.image, files());
  await restart();

  await Promise.all([fresh.subscribe('app'), fresh.subscribe('plain')]);
  await fresh.succeeded('plain.v1.0.0');
  for (const team of [waiting, fresh]) {
    expect(await team.condition('app', 'ResolutionFailed')).toMatchObject({
      reason: 'ErrorPreventedResolution',
      message: expect.stringContaining(`CatalogSource ${team.namespace}/preferred cannot be read`),
    });
  }
  const { reason, message } = await alone.condition('library', 'ResolutionFailed');
  expect([reason, message]).toEqual([
    'ErrorPreventedResolution',
    expect.stringMatching(/cannot be read.*index.yaml, line/),
  ]);
  expect(message).not.toMatch(/has no (package|channel)/);
  await olm.settled();
  expect(await fresh.names(ClusterServiceVersion)).toEqual(['plain.v1.0.0']);
  for (const { metadata } of plans)
    expect(await cluster.client.list(InstallPlan, metadata)).toMatchObject([{ metadata: { uid: metadata.uid } }]);

  for (const team of [waiting, fresh]) await pushCatalog(team.image, library);
  await restart();
  await fresh.succeeded('app.v2.0.0');
  expect(await fresh.names(Subscription)).toContain(`library-stable-preferred-${fresh.namespace}`);
  await waiting.until(Subscription, 'app', (one) => !findCondition(one, 'ResolutionFailed'));
  expect(await waiting.names(InstallPlan)).toEqual([plans[0].metadata.name]);
});

test('a package that the last good content lacks is not said to be absent', async () => {
  const team = await tenant();
  const metadata = { namespace: team.namespace, name: 'own' };
  await cluster.client.create(ConfigMap, { metadata, data: { packages: '[]' } });
  await team.create(CatalogSource, 'own', { sourceType: 'configmap', configMap: 'own' });
  await team.inState('own', 'READY');
  await team.remove(ConfigMap, 'own');
  await team.inState('own', 'TRANSIENT_FAILURE');
  await team.subscribe('library', { source: 'own', sourceNamespace: team.namespace });
  expect((await team.condition('library', 'ResolutionFailed')).message).toMatch(/cannot be read.*no such ConfigMap/);
});

test("a bundle's image counts, and not the part of it that the catalog holds", async () => {
  const team = await tenant();
  await team.subscribe('partial');
  await team.succeeded('partial.v1.0.0');
  expect(await cluster.client.get(CustomResourceDefinition, { name: 'parts.example.com' })).toBeDefined();
});
