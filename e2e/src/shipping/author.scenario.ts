// A new author's whole way, outside the checkout: from `ballast new` to an operator that OLM has installed.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describeUnless, whyNoRealPods } from '@ballast/testkit';
import { expect, it } from 'vitest';
import { BALLAST, ROOT, scratchFolder } from '../machine.fixture.ts';
import { inFolder, startDev, writeInto } from '../project.fixture.ts';
import { commandsOf, useUsersCluster } from './site.fixture.ts';

const store = (name, spec) =>
  JSON.stringify({
    apiVersion: 'store.example.com/v1',
    kind: 'Store',
    metadata: { name },
    spec: { image: 'busybox', ...spec },
  });
const LONG = 'a'.repeat(53);

describeUnless(whyNoRealPods(), "a new author's operator", () => {
  const { cluster, shell } = useUsersCluster();
  const project = () => join(cluster.started.folder, 'store-operator');
  const type = (...argv) => inFolder(project(), argv).succeeds();
  const ballast = (...args) => type('node_modules/.bin/ballast', ...args);

  it('compiles with each part that can be added, and is served by ballast dev', async () => {
    await inFolder(scratchFolder(), [...BALLAST, 'new', project()]).succeeds();
    await type('npm', 'install', '--prefer-offline');
    await ballast('new', 'resource', 'Store');
    await ballast('new', 'resource', 'Region', '--cluster-scoped');
    await ballast('new', 'webhook', 'Store');
    await ballast('new', 'controller', 'PodTemplate');
    const dev = await startDev(project());
    await dev.kubectl('wait', 'store/sample', 'region/sample', '--for=condition=Ready', '--timeout=120s');

    await dev.restartsAfter(() => void ballast('new', 'webhook', 'Greeting', '--mutating'));
    const greeting = { apiVersion: 'store-operator.example.com/v1', kind: 'Greeting', metadata: { name: 'mine' } };
    writeInto(project(), 'greeting.json', JSON.stringify({ ...greeting, spec: { who: 'me' } }));
    const create = ['create', '--dry-run=server', '--output=yaml', '-f', join(project(), 'greeting.json')];
    await expect.poll(() => dev.kubectl(...create)).toContain('store-operator.example.com/author: admin');
    process.kill(-dev.pid, 'SIGINT');
    await dev.exit;
    await type('npm', 'run', 'check');
  });

  it('compiles with a StatefulSet, a CronJob, a finalizer and a webhook', async () => {
    for (const file of ['store.ts', 'store-controller.ts', 'store-validator.ts'])
      cpSync(join(ROOT, 'examples/store/src', file), join(project(), 'src', file));
    await type('npm', 'run', 'check');
  });

  it('passes the crash test', async () => {
    expect(await type('npm', 'test')).toContain('2 passed');
  });

  it('is installed by OLM, and then scales, refuses and cleans up', async () => {
    await shell('ballast release olm --registry "$REGISTRY" --base-image "$BASE"');
    await shell(commandsOf('With kubectl')[0].replace(' cli-manager opensearch-operator', ''));
    await shell('npm run release -- --registry "$REGISTRY" --base-image "$BASE"', project());
    const [source] = commandsOf('Through OLM')[0].split('olm install');
    await shell(source.replace('/catalog:', '/store-operator-catalog:'));
    await shell('olm install store-operator --source olm/ballast -n operators');

    const create = (...args) => shell(`kubectl create -f - 2>&1 <<< '${store(...args)}' || true`);
    await expect.poll(() => create(LONG), { timeout: 120_000 }).toContain('at most 52 characters');
    expect(await create('typo', { resources: { limts: {} } })).toContain('spec.resources.limts');
    expect(await create('files')).toMatch(/spec.resources has no limits[^]*created/);
    await shell(`
      kubectl scale store/files --replicas=2
      kubectl wait store/files --for=jsonpath={.status.replicas}=2 --timeout=120s
      kubectl wait store/files --for=condition=Ready --timeout=120s
      kubectl create job check --from=cronjob/files
      kubectl wait job/check --for=condition=Complete --timeout=120s`);
    expect(await shell('kubectl get store/files --output=jsonpath={.metadata.finalizers}')).toContain('finish-checks');
    await shell('kubectl delete store/files --timeout=120s');
    await expect
      .poll(() => shell('kubectl get statefulsets,cronjobs,jobs --output=name'), { timeout: 120_000 })
      .toBe('');
  });
});
