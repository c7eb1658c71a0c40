import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { contextOf, saveKubeconfig } from '@ballast/cluster';
import { crdOf } from '@ballast/framework';
import { ConfigMap, CustomResourceDefinition, Deployment, Event, Secret } from '@ballast/framework/kinds';
import { formatDocuments } from '@ballast/framework/yaml';
import { program, run, useControlPlane } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { BALLAST } from './machine.fixture.ts';
import { outcomeOf, Shop, SHOP, shopOperator } from './shop.fixture.ts';

const cluster = useControlPlane();
const shop = (name, spec) => ({ apiVersion: Shop.apiVersion, kind: 'Shop', metadata: { name }, spec });
const secret = (name, password) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData: { password } });

/** Applies manifests with kubectl, and lets the operator act on them and stop. */
async function open(...manifests) {
  const { client, started } = cluster;
  const namespace = await cluster.namespace();
  const running = await cluster.run(shopOperator, { namespaces: [namespace] });
  const kubectl = [await program('kubectl'), '--kubeconfig', started.kubeconfig, '-n', namespace];
  await run([...kubectl, 'apply', '-f', '-'], { input: formatDocuments(manifests) });
  await expect.poll(async () => (await client.list(Shop, { namespace })).every(({ status }) => status)).toBe(true);
  await running.stop();
  const planner = { namespace, name: 'default' };
  await run([
    ...kubectl,
    'create',
    'clusterrolebinding',
    namespace,
    '--clusterrole=cluster-admin',
    `--serviceaccount=${namespace}:default`,
  ]);
  const proxy = await cluster.proxy();
  const kubeconfig = await saveKubeconfig(started.folder, proxy.route(await contextOf(client, planner)));
  const stored = async () => [
    await Promise.all([Shop, ConfigMap, Secret].map((kind) => client.list(kind, { namespace }))),
    (await client.list(Deployment, { namespace })).map(({ spec }) => spec),
    (await client.list(Event, { namespace })).filter(({ involvedObject }) => involvedObject.kind === 'Shop'),
  ];
  const plan = async (documents, ...flags) => {
    const before = await stored();
    const args = ['plan', SHOP, '--kubeconfig', kubeconfig, '-n', namespace, ...(documents ? ['-f', '-'] : [])];
    const input = Array.isArray(documents) ? formatDocuments(documents) : documents;
    const outcome = await outcomeOf([...BALLAST, ...args, ...flags], { input });
    expect(proxy.requests.filter(({ method, query }) => method !== 'GET' && query.dryRun !== 'All')).toEqual([]);
    expect(proxy.requests.filter(({ path }) => /leases|events/.test(path))).toEqual([]);
    expect(outcome.output).not.toContain('has started');
    expect(await stored()).toEqual(before);
    return { ...outcome, output: outcome.output.replaceAll(namespace, 'NS') };
  };
  return { namespace, plan, proxy };
}

test('shows what an edit and a new object would do, merged as by kubectl apply', async () => {
  const { namespace, plan, proxy } = await open(shop('old', { image: 'a', shelves: 2, motto: 'hello' }));
  await cluster.client.patch(Shop, { namespace, name: 'old' }, { metadata: { labels: { theirs: 'stays' } } });
  const { code, output } = await plan([shop('old', { image: 'b' }), shop('new', { image: 'a', motto: 'sale' })]);
  expect(output).toContain(`Shop NS/old
  change   Shop old
      ~ spec.image: "a" -> "b"
      - spec.motto: "hello"
      ~ spec.shelves: 2 -> 1
  change   ConfigMap old-0
      - data.motto: "hello"
  change   Deployment old
      ~ spec.template.spec.containers[till].image: "a" -> "b"
  restart  every pod of Deployment old, in a rolling update
  delete   ConfigMap old-1
`);
  expect(output).toMatch(/create +Shop new[^]*debug.example.com\/stock[^]*create +ConfigMap new-0[^]*POST \/adverts/);
  expect(output).toContain('3 to create, 3 to change, 1 to DELETE, 1 to send elsewhere, 1 that RESTART or STOP pods.');
  expect(output).toContain('unless it checks context.dryRun');
  expect(proxy.requests.some(({ method }) => method === 'DELETE')).toBe(true);
  expect(code).toBe(1);
});

test('with no file, shows what these settings would do to every live object, and a CRD that differs', async () => {
  const { plan } = await open(shop('a', { image: 'a' }), shop('b', { image: 'a' }));
  const same = await plan();
  expect(same).toEqual({ code: 0, output: expect.stringContaining('Nothing would change for 2 objects.') });
  expect(same.output).not.toContain('CRD');

  const crd = crdOf(Shop);
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.former = { type: 'string' };
  await cluster.client.patch(CustomResourceDefinition, crd.metadata, { spec: crd.spec });
  const { code, output } = await plan(undefined, '--timeout', '9s');
  expect(output.match(/~ data.timeout: "5s" -> "9s"/g)).toHaveLength(2);
  expect(output).toContain("CRD shops.debug.example.com differs from this build's");
  expect(code).toBe(1);
});

test('follows a watched Secret to what reads it, and shows none of its values', async () => {
  const { plan } = await open(secret('one', 'former-password'), shop('one', { image: 'a' }));
  const failing = [secret('two', 'another-password'), shop('two', { image: 'a', mood: 'failing' })];
  const { output } = await plan([secret('one', 'coming-password'), ...failing]);
  expect(output).toContain('~ data.password: (hidden)');
  expect(output).toContain('env[URL].value: (hidden) -> "db://shop:(hidden)@db"');
  expect(output).toContain('FAILS    Cannot log in with (hidden)');
  for (const word of ['former', 'coming', 'another'].map((one) => `${one}-password`))
    for (const form of [word, btoa(word)]) expect(output).not.toContain(form);
});

test('shows an edit of a child, and then what the operator undoes of it', async () => {
  const { plan } = await open(shop('one', { image: 'a' }));
  const spec = { template: { spec: { containers: [{ name: 'till', image: 'b' }] } } };
  const metadata = { name: 'one', labels: { mine: 'stays' } };
  const { code, output } = await plan([{ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec }]);
  expect(output).toMatch(/^Deployment NS\/one\n[^]*"a" -> "b"\n +restart [^]*Shop NS\/one\n[^]*"b" -> "a"\n +restart /);
  expect(output.match(/. metadata.labels.mine/g)).toEqual(['+ metadata.labels.mine']);
  expect(code).toBe(1);
});

test('shows a pending deletion, with what the object owns', async () => {
  const { namespace, plan } = await open(shop('one', { image: 'a' }), shop('held', { image: 'a' }));
  const held = [{ op: 'add', path: '/metadata/finalizers/-', value: 'a.org/hold' }];
  await cluster.client.patch(Shop, { namespace, name: 'held' }, held);
  for (const name of ['one', 'held']) await cluster.client.delete(Shop, { namespace, name });
  const { output } = await plan();
  expect(output).toMatch(/delete +Shop one\n +delete +ConfigMap one-0\n +delete +Deployment one\n +stop +every pod/);
  expect(output).toContain('It is being deleted, and waits for a.org/hold.');
  expect(output).toContain('3 to DELETE');
});

test('applies a file on the server if its object was applied so', async () => {
  const { namespace, plan } = await open(shop('one', { image: 'a' }));
  const apply = (fieldManager, data) =>
    cluster.client.apply(ConfigMap, { metadata: { namespace, name: 'theirs' }, data }, { fieldManager });
  const file = (data) => [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'theirs' }, data }];
  await apply('flux', { a: '1', empty: null });
  const same = await plan(file({ a: '1', empty: null }));
  expect(same).toEqual({ code: 0, output: expect.stringContaining('applied on the server as flux') });
  expect((await plan(file({ empty: null }))).output).toContain('- data.a: "1"');
  expect((await plan(file({ a: '1', empty: null }), '--no-server-side')).output).toContain('- data.empty');
  expect((await plan(file({ a: '2' }), '--server-side')).output).toMatch(/FAILS .*conflict with "flux"/);
  expect((await plan(file({ a: '2' }), '--server-side', '--force-conflicts')).output).toContain('"1" -> "2"');
  await apply('argo', { b: '1' });
  expect((await plan(file({ b: '1' }))).output).toContain('--field-manager');
  expect((await plan(file({ b: '1' }), '--field-manager', 'argo')).code).toBe(0);
});

test("one object's failure hides no other", async () => {
  const { plan } = await open(shop('one', { image: 'a' }));
  const { code, output } = await plan(
    [
      shop('misspelt', { image: 'a', shelfs: 1 }),
      shop('hanging', { image: 'a', mood: 'hanging' }),
      { ...shop('stranger'), kind: 'Mall' },
      { ...shop('x', { image: 'a' }), metadata: { name: 'elsewhere', namespace: 'default' } },
      { apiVersion: 'v1', kind: 'List', items: [shop('one', { image: 'b' })] },
    ],
    '--reconcile-timeout=3s',
  );
  for (const part of ['unknown field "spec.shelfs"', 'more than 3000 ms', 'does not serve Mall', 'namespace is not NS'])
    expect(output).toContain(part);
  expect(output).toMatch(/change +Deployment one[^]*4 FAILED/);
  expect(code).toBe(2);
});

test('exits with 2, and never with 1, when it cannot plan', async () => {
  const { plan, proxy } = await open(shop('one', { image: 'a' }));
  const refused = (part) => ({ code: 2, output: expect.stringContaining(part) });
  expect(await plan('kind: Shop\n')).toEqual(refused('standard input, document 1 is not a Kubernetes object'));
  expect(await plan('# nothing\n')).toEqual(refused('holds no object'));
  expect(await plan(undefined, '--no-such-flag')).toEqual(refused('--no-such-flag'));
  expect(await plan(undefined, '--context')).toEqual(refused('--context'));
  expect(await plan(undefined, '-n', 'nosuch')).toEqual(refused('Namespace nosuch does not exist'));
  for (const documents of [undefined, [shop('one', { image: 'b' })]])
    expect(await plan(documents, '--watch-namespace', 'default')).toEqual(refused('Namespace NS is not watched'));
  const misspelt = await plan([shop('one', { image: 'a', shelfs: 1 })]);
  expect(misspelt.output).toMatch(/FAILS .{0,60}unknown field "spec.shelfs"/);
  const starred = await plan('kind: Secret\nstringData:\n  password: *hunter2\n');
  expect(starred).toEqual(refused('line 3'));
  expect(starred.output).not.toContain('hunter2');
  proxy.inject({ type: 'status', code: 403 }, { when: ({ path }) => path.endsWith('/secrets') });
  expect(await plan()).toEqual(refused('pass --watch-namespace'));
  const broken = join(cluster.started.folder, 'broken.js');
  await writeFile(broken, 'throw new Error("broken")');
  expect(await outcomeOf([...BALLAST, 'plan', broken])).toEqual(refused('broken.js cannot be run'));
});
