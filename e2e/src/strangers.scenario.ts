import { existsSync, globSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { nodeImage } from '@ballast/cluster';
import { pushImage } from '@ballast/oci';
import { describeUnless, program, run, useRealCluster, whyNoRealPods } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { emptyProject, expectUsable, expectWorkingOperator, INSTALL } from './consumer.fixture.ts';
import { BALLAST, processesOf, ROOT, scratchFolder, stillRunning } from './machine.fixture.ts';
import { inFolder, linkInstall, readJson, startDev, writeInto } from './project.fixture.ts';

const WAIT = ['wait', 'greeting/sample', '--for=condition=Ready', '--timeout=120s'];

async function linkedOperator() {
  const project = join(scratchFolder(), 'my-operator');
  await run([...BALLAST, 'new', project]);
  await linkInstall(project);
  return project;
}

test('in a clone, npm pack makes tarballs that work, and the generator adds an operator', async () => {
  const [clone, tarballs, project] = [scratchFolder(), scratchFolder(), emptyProject()];
  await run(['git', 'clone', '--quiet', ROOT, clone]);
  await inFolder(join(clone, 'packages', 'framework'), ['npm', 'pack', '--pack-destination', tarballs]).succeeds();
  const others = ['cluster', 'devkit', 'oci', 'olm-api', 'testkit'].map((name) => `--workspace=packages/${name}`);
  await inFolder(clone, ['npm', 'pack', '--pack-destination', tarballs, ...others]).succeeds();
  expect(await run(['git', '-C', clone, 'status', '--porcelain'])).toBe('');

  const { devDependencies } = readJson(clone, 'package.json');
  const tools = ['@types/node', 'typescript', 'vitest'].map((name) => `${name}@${devDependencies[name]}`);
  await inFolder(project, [...INSTALL, ...globSync(join(tarballs, '*.tgz')), ...tools]).succeeds();
  await expectUsable(project);
  const operator = join(scratchFolder(), 'my-operator');
  await inFolder(project, ['node_modules/.bin/ballast', 'new', operator, '--tarballs', tarballs]).succeeds();
  await expectWorkingOperator(operator);

  await inFolder(clone, ['npm', 'run', 'new', 'my-operator']).succeeds();
  const app = join(clone, 'apps', 'my-operator');
  expect(await inFolder(app, ['npm', 'test']).succeeds()).toContain('2 passed');
  await inFolder(app, ['npm', 'run', 'bundle']).succeeds();
  for (const tool of [
    ['prettier', '--check'],
    ['eslint', '--max-warnings=0'],
  ])
    await inFolder(clone, [process.execPath, `node_modules/.bin/${tool[0]}`, tool[1], app]).succeeds();
});

test('npm run dev outlives a broken save, uses only the cluster it is told to, and leaves nothing behind', async () => {
  const project = await linkedOperator();
  writeInto(project, 'current-context', 'reading this: [would fail');
  const dev = await startDev(project, { env: { KUBECONFIG: join(project, 'current-context') } });
  await dev.kubectl(...WAIT);

  const source = readFileSync(join(project, 'src/operator.ts'), 'utf8');
  // As an editor that saves atomically does.
  const save = (text) => {
    writeInto(project, 'src/.swap', text);
    renameSync(join(project, 'src/.swap'), join(project, 'src/operator.ts'));
  };
  save(`${source} }`);
  await dev.prints('Waiting for the next save');
  await dev.restartsAfter(() => save(source.replace('Hello', 'Goodbye')));
  await dev.kubectl('wait', 'configmap/sample', '--for=jsonpath={.data.message}=Goodbye, world!', '--timeout=120s');

  const second = await linkedOperator();
  const resource = readFileSync(join(second, 'src/greeting.ts'), 'utf8');
  writeInto(second, 'src/greeting.ts', resource.replace('my-operator.example.com', 'second.example.com'));
  const named = await startDev(second, { args: ['--kubeconfig', dev.kubeconfig] });
  await dev.kubectl('get', 'crd', 'greetings.second.example.com');
  process.kill(-named.pid, 'SIGINT');
  await named.exit;

  const processes = processesOf(dirname(dev.kubeconfig));
  expect(processes.length).toBeGreaterThan(3);
  process.kill(-dev.pid, 'SIGINT');
  await dev.exit;
  await expect.poll(() => stillRunning(processes)).toEqual([]);
  expect(existsSync(dirname(dev.kubeconfig))).toBe(false);
});

describeUnless(whyNoRealPods(), 'on real pods', () => {
  const cluster = useRealCluster();

  test("a new operator's image runs from its manifests", async () => {
    const { registry, kubeconfig } = cluster.started;
    expect(registry.pushAddress).toMatch(/^127\.0\.0\.1:\d+$/);
    const [base, tag] = ['node:24', 'my-operator:0.1.0'].map((image) => `${registry.pushAddress}/${image}`);
    await pushImage(base, await nodeImage());
    const project = await linkedOperator();
    await inFolder(project, ['npm', 'run', 'image', '--', '--tag', tag, '--base-image', base]).succeeds();
    await inFolder(project, ['npm', 'run', 'manifests', '--', '--registry', registry.pullAddress]).succeeds();

    const kubectl = [await program('kubectl'), '--kubeconfig', kubeconfig];
    const deploy = join(project, 'deploy', 'my-operator');
    await run([
      ...kubectl,
      'apply',
      '--server-side',
      '-f',
      join(deploy, 'crds'),
      '-f',
      join(deploy, 'namespaces.yaml'),
    ]);
    await run([...kubectl, 'apply', '-k', deploy]);
    await run([...kubectl, 'wait', 'crd/greetings.my-operator.example.com', '--for=condition=Established']);
    const type = { apiVersion: 'my-operator.example.com/v1', kind: 'Greeting' };
    await cluster.apply({ ...type, metadata: { name: 'sample', namespace: 'default' }, spec: { who: 'pod' } });
    await run([...kubectl, ...WAIT]);
    expect(await run([...kubectl, 'get', 'configmap/sample', '--output=yaml'])).toContain('Hello, pod!');
  });
});
