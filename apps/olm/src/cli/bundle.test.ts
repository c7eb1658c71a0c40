import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { ConfigMap, Deployment, Namespace } from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, formatBundle, OperatorGroup, Subscription } from '@ballast/olm-api';
import { run, useControlPlane } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { createOlm } from '../operator.ts';
import { olmFixture } from '../testing/olm.fixture.ts';
import { crdOf, csvOf, folderOf, owning } from '../testing/samples.fixture.ts';

const cluster = useControlPlane();
const { offer, publish, push, tenant } = olmFixture(cluster);
const MAIN = join(import.meta.dirname, '../main.ts');

const filesOf = (name, version, spec, others = []) =>
  formatBundle({ csv: csvOf(name, version, spec), others }, { packageName: name, channel: 'alpha' });
const folder = (...args) => folderOf(Object.fromEntries(filesOf(...args)));
const settings = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data });

async function user(options = { grouped: false }) {
  const team = await tenant(options);
  const olm = (...args) =>
    run([process.execPath, MAIN, ...args, '-n', team.namespace, '--kubeconfig', cluster.started.kubeconfig]);
  const made = async () => {
    const lists = await Promise.all([Subscription, CatalogSource, ConfigMap, OperatorGroup].map(team.names));
    return lists.flat().filter((name) => name !== 'kube-root-ca.crt');
  };
  return { ...team, olm, made };
}

beforeAll(async () => {
  await cluster.run(createOlm());
  await offer(publish('base', ['1.0.0']));
});

describe('a bundle with no catalog', { timeout: 180_000 }, () => {
  test('is installed from a folder, upgraded from an image, and leaves only its CRD', async () => {
    const { olm, get, names, made } = await user();
    // Together these are more than a ConfigMap holds.
    const large = ['a', 'b'].map((name) => ({ ...settings({ text: 'word '.repeat(150_000) }), metadata: { name } }));
    const first = folder('gear', '1.0.0', owning('Gear'), [crdOf('Gear'), settings({ old: '1' }), ...large]);
    expect(await olm('install', first)).toContain('gear.v1.0.0 is running');
    expect(await olm('install', first)).toContain('gear.v1.0.0 is running');

    const next = await push(
      'gear:2',
      filesOf('gear', '2.0.0', owning('Gear'), [crdOf('Gear'), settings({ new: '2' })]),
    );
    expect(await olm('upgrade', next)).toMatch(/gear.v2.0.0 is running\.\s*$/);
    expect((await get(Deployment, 'gear')).spec.template.spec.containers[0].image).toBe('localhost/gear:2.0.0');
    expect((await get(ConfigMap, 'settings')).data).toEqual({ new: '2' });
    await expect.poll(() => names(ClusterServiceVersion)).toEqual(['gear.v2.0.0']);

    expect(await olm('uninstall', 'gear')).toContain('Kept, with their objects: gears.example.com');
    await expect.poll(made).toEqual([]);
  });

  test('gets its dependencies from catalogs, and its group stays for them', async () => {
    const { olm, names, made, namespace } = await user();
    const dependencies = [{ type: 'olm.package', value: { packageName: 'base', version: '1.x' } }];
    const files = Object.fromEntries(filesOf('top', '1.0.0'));
    await olm('install', folderOf({ ...files, 'metadata/dependencies.yaml': [{ dependencies }] }));
    expect(await names(ClusterServiceVersion)).toEqual(['base.v1.0.0', 'top.v1.0.0']);
    await olm('uninstall', 'top');
    expect(await made()).toEqual([expect.stringMatching(/^base/), namespace]);
  });

  test('is upgraded only forward, along its own edges, and with approval if that was asked for', async () => {
    const { olm } = await user();
    expect(await olm('install', folder('step', '1.0.0'), '--manual')).toContain('awaits `olm approve step');
    await olm('approve', 'step');
    await expect(olm('upgrade', folder('step', '0.9.0'))).rejects.toThrow('is not newer than the installed');
    await expect(olm('upgrade', folder('step', '1.0.0', { displayName: 'x' }))).rejects.toThrow('Another step.v1.0.0');
    const third = folder('step', '3.0.0', { replaces: 'step.v2.0.0' });
    await expect(olm('install', third)).rejects.toThrow('Use `olm upgrade`');
    await expect(olm('upgrade', third)).rejects.toThrow('Upgrade to that first, or pass --force');
    expect(await olm('upgrade', third, '--force')).toContain('for step.v3.0.0, awaits');
    expect(await olm('upgrade', 'step')).toContain('step.v3.0.0 is running');
  });

  test('is not downgraded while its CSV is missing', async () => {
    const { olm, get, remove, until, namespace } = await user();
    await olm('install', folder('lost', '2.0.0'), '--manual');
    await olm('approve', 'lost');
    await remove(ClusterServiceVersion, 'lost.v2.0.0');
    await until(Subscription, 'lost', ({ status }) => !status.installedCSV);
    const [stored, older] = [await get(ConfigMap, 'lost-bundle'), folder('lost', '1.0.0')];
    await expect(olm('upgrade', older, '--timeout', '0')).rejects.toThrow(
      'is not newer than the installed lost.v2.0.0',
    );
    await expect(olm('install', older)).rejects.toThrow(`${namespace} has lost.v2.0.0 installed`);
    await expect(olm('upgrade', folder('lost', '4.0.0', { replaces: 'lost.v3.0.0' }))).rejects.toThrow('--force');
    expect(await get(ConfigMap, 'lost-bundle')).toEqual(stored);
    expect(await olm('upgrade', folder('lost', '3.0.0'))).toContain('for lost.v3.0.0, awaits');
  });

  test("changes and deletes nothing that is someone else's", async () => {
    const { olm, get, made, namespace, subscribe, succeeded } = await user({ grouped: true });
    const theirs = await cluster.client.create(ConfigMap, { metadata: { namespace, name: 'base-bundle' }, data: {} });
    await expect(olm('install', folder('base', '2.0.0'))).rejects.toThrow('base-bundle is not one that');
    await subscribe('base');
    await succeeded('base.v1.0.0');
    await olm('uninstall', 'base');
    expect([await made(), await get(ConfigMap, 'base-bundle')]).toEqual([['base-bundle', 'group'], theirs]);

    await cluster.client.delete(ConfigMap, theirs.metadata);
    await subscribe('base');
    await expect(olm('upgrade', folder('base', '2.0.0'))).rejects.toThrow('follows base in catalog main');
    expect(await made()).toEqual(['base', 'group']);
  });

  test('gets a group that suits it, and an interrupted uninstall can be finished', async () => {
    const { olm, get, made, namespace, uninstall } = await user();
    const wide = folder('wide', '1.0.0', { installModes: [{ type: 'AllNamespaces', supported: true }] });
    await expect(olm('install', wide, '--targets', namespace)).rejects.toThrow('lacks the install mode OwnNamespace');
    expect(await olm('install', wide)).toContain('wide.v1.0.0 is running');
    expect((await get(OperatorGroup, namespace)).status.namespaces).toEqual(['']);
    await uninstall('wide');
    await olm('uninstall', 'wide');
    expect(await made()).toEqual([]);
  });

  test.each([
    ['is no folder with manifests/', () => [folderOf({})]],
    ['owns the CRD gears.example.com, and does not hold it', () => [folder('bad', '1.0.0', owning('Gear'))]],
    ['does not fit', () => [folder('big', '1.0.0', {}, [settings({ a: randomBytes(900_000).toString('base64') })])]],
    ['are for a package', () => [folder('bad', '1.0.0'), '--channel', 'alpha']],
    ['to every namespace', () => [folder('bad', '1.0.0'), '-n', 'olm']],
  ])('is refused before anything is written: %s', async (message, args) => {
    const { kubeconfig } = cluster.started;
    const command = [process.execPath, MAIN, 'install', '-n', 'refused', '--kubeconfig', kubeconfig, ...args()];
    await expect(run(command)).rejects.toThrow(message);
    expect(await cluster.client.get(Namespace, { name: 'refused' })).toBeUndefined();
  });
});
