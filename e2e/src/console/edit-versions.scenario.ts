// A kind with several versions is saved through the one that loses nothing.
import { createServer } from 'node:net';
import { contextOf } from '@ballast/cluster';
import { formatJson, grantManifests, listen } from '@ballast/framework';
import { describeUnless } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { whyNoChromium } from './browser.fixture.ts';
import { useBarns } from './edit.fixture.ts';

const GROUP = 'vault.example.com';
const TYPES = { host: 'string', rule: 'string', old: 'string', locked: 'boolean' };
const account = { namespace: 'default', name: 'default' };

function version(name, fields, more) {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: TYPES[field] }]));
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties } } };
  return { name, served: true, storage: false, schema: { openAPIV3Schema }, ...more };
}

describeUnless(whyNoChromium(), "the console's editor, for a kind with several versions", () => {
  const { cluster, open } = useBarns();
  let user;
  beforeAll(async () => {
    // This user may not read CRDs.
    const rules = [{ apiGroups: ['operators.coreos.com', GROUP], resources: ['*'], verbs: ['*'] }];
    await cluster.apply(...grantManifests({ namespace: 'default', name: 'writer' }, rules, account));
    user = await contextOf(cluster.client, account);
  });

  /** Its CSV describes only v1beta1, and has its example in that. */
  async function install(kind, versions, conversion) {
    const plural = `${kind.toLowerCase()}s`;
    const name = `${plural}.${GROUP}`;
    const example = { apiVersion: `${GROUP}/v1beta1`, kind, metadata: { name: 'new' }, spec: { host: 'example' } };
    const specDescriptors = [{ path: 'host', displayName: 'Address' }];
    const actionDescriptors = [{ path: 'locked', displayName: 'Lock' }];
    await cluster.apply(
      {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name },
        spec: { group: GROUP, scope: 'Namespaced', names: { kind, plural }, versions, conversion },
      },
      {
        apiVersion: 'operators.coreos.com/v1alpha1',
        kind: 'ClusterServiceVersion',
        metadata: { namespace: 'default', name: plural, annotations: { 'alm-examples': formatJson([example]) } },
        spec: {
          displayName: kind,
          install: { strategy: 'deployment', spec: { deployments: [] } },
          customresourcedefinitions: {
            owned: [{ name, version: 'v1beta1', kind, specDescriptors, actionDescriptors }],
          },
        },
      },
    );
    const as = (one) => ({ apiVersion: `${GROUP}/${one}`, group: GROUP, version: one, kind, plural, namespaced: true });
    return {
      create: (one, name, spec) => cluster.client.create(as(one), { metadata: { namespace: 'default', name }, spec }),
      stored: async (one, name) => (await cluster.client.get(as(one), { namespace: 'default', name }))?.spec,
      visit: (path) => open(`/operators/default/${plural}/${name}/${path}?namespace=default`, user),
    };
  }
  const threeVersions = [
    version('v1beta1', ['host', 'locked', 'old']),
    version('v1beta2', ['host', 'locked', 'rule'], { storage: true }),
    version('v1', ['host', 'locked']),
  ];

  test('a save and an action keep a field that neither the listed nor the preferred version has', async () => {
    const { create, stored, visit } = await install('Gate', threeVersions);
    await create('v1beta2', 'front', { host: 'a', rule: 'admins' });
    const page = await visit('front/edit');
    await page.field('Address').fill('b');
    await page.press('Save');
    await page.press('Lock');
    expect(await stored('v1beta2', 'front')).toEqual({ host: 'b', rule: 'admins' });
    await page.press('Lock', page.getByRole('dialog'));
    await expect.poll(() => stored('v1beta2', 'front')).toEqual({ host: 'b', rule: 'admins', locked: true });

    await page.follow('Edit');
    await page.field('YAML').fill(`{apiVersion: ${GROUP}/v1beta1, kind: Gate, metadata: {name: front}, spec: {}}`);
    await page.press('Save');
    await page.shows(`Write the manifest for ${GROUP}/v1beta2`, page.getByRole('alert'));
  });

  test('a new object starts from the example of another version, and no field of it is dropped', async () => {
    const { stored, visit } = await install('Door', threeVersions);
    const page = await visit('~new');
    expect(await page.field('Address').inputValue()).toBe('example');
    await page.getByText(/More fields/).click();
    await page.field('Old').fill('x');
    await page.press('Create');
    await page.shows('would drop spec.old', page.getByRole('alert'));
    expect(await stored('v1beta2', 'new')).toBeUndefined();
    await page.field('Old').clear();
    await page.press('Create');
    await page.named('heading', 'new').waitFor();
    expect(await stored('v1beta2', 'new')).toEqual({ host: 'example' });
  });

  test("a new object's switch that is off is not dropped either", async () => {
    const { stored, visit } = await install('Latch', [
      version('v1beta1', ['host', 'locked']),
      version('v1', ['host'], { storage: true }),
    ]);
    const page = await visit('~new');
    await page.getByText(/More fields/).click();
    await page.named('switch', 'Locked').check();
    await page.named('switch', 'Locked').uncheck();
    await page.press('Create');
    await page.shows('would drop spec.locked', page.getByRole('alert'));
    expect(await stored('v1', 'new')).toBeUndefined();
  });

  test('with no storage version served, only a save that would drop a field is refused', async () => {
    const { create, stored, visit } = await install('Safe', [
      version('v1alpha1', ['host', 'rule'], { storage: true, served: false }),
      version('v1beta1', ['host', 'rule']),
      version('v1', ['host']),
    ]);
    await create('v1beta1', 'ruled', { host: 'a', rule: 'admins' });
    await create('v1beta1', 'plain', { host: 'a' });
    for (const [name, outcome, spec] of [
      ['ruled', 'would drop spec.rule', { host: 'a', rule: 'admins' }],
      ['plain', 'Safe in default', { host: 'b' }],
    ]) {
      const page = await visit(`${name}/edit`);
      await page.field('Address').fill('b');
      await page.press('Save');
      await page.shows(outcome);
      expect(await stored('v1beta1', name)).toEqual(spec);
    }
  });

  test('a field that only an earlier storage version has is not dropped', async () => {
    const before = await install('Hatch', [version('v1beta1', ['host', 'old'], { storage: true })]);
    await before.create('v1beta1', 'aged', { host: 'a', old: 'x' });
    const { stored, visit } = await install('Hatch', threeVersions);
    const page = await visit('aged/edit');
    await page.field('Address').fill('b');
    await page.press('Save');
    await page.shows('would drop spec.old', page.getByRole('alert'));
    expect(await stored('v1beta1', 'aged')).toEqual({ host: 'a', old: 'x' });
  });

  test('an object is edited in its storage version while its conversion webhook is down', async () => {
    const dead = createServer((socket) => socket.destroy());
    onTestFinished(() => void dead.close());
    const clientConfig = { url: `https://127.0.0.1:${await listen(dead, { host: '127.0.0.1', port: 0 })}/convert` };
    const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
    const { create, stored, visit } = await install('Lock', threeVersions, conversion);
    await create('v1beta2', 'back', { host: 'a', rule: 'admins' });
    const page = await visit('back/edit');
    await page.field('Address').fill('b');
    await page.press('Save');
    await expect.poll(() => stored('v1beta2', 'back')).toEqual({ host: 'b', rule: 'admins' });
  });
});
