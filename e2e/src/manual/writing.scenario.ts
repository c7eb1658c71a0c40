// The commands of the pages for an operator's author, in a new project. tutorial.test.ts follows the first page.
import { join } from 'node:path';
import { formatDocuments } from '@ballast/framework/yaml';
import { expect, test } from 'vitest';
import { BALLAST, scratchFolder } from '../machine.fixture.ts';
import { inFolder, linkInstall, startDev, writeInto } from '../project.fixture.ts';
import { followPage } from '../walkthrough.fixture.ts';

const spec = { type: 'object', required: ['secretName'], properties: { secretName: { type: 'string' } } };
const certificates = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'certificates.cert-manager.io' },
  spec: {
    group: 'cert-manager.io',
    scope: 'Namespaced',
    names: { kind: 'Certificate', plural: 'certificates' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
      },
    ],
  },
};

test('debugging and importing work as written', async () => {
  const parent = scratchFolder();
  const folder = join(parent, 'greeter');
  await inFolder(parent, [...BALLAST, 'new', 'greeter']).succeeds();
  await linkInstall(folder);
  const dev = await startDev(folder);
  await dev.kubectl('wait', 'greeting/sample', '--for=condition=Ready', '--timeout=2m');
  const options = { folder, env: { KUBECONFIG: dev.kubeconfig } };

  await followPage('writing/debugging.md', options);

  writeInto(parent, 'crd.yaml', formatDocuments([certificates]));
  await dev.kubectl('apply', '-f', join(parent, 'crd.yaml'));
  await followPage('writing/import.md', options);
  const print = "console.log((await import('./src/cert-manager.ts')).Certificate.apiVersion)";
  expect(await inFolder(folder, [process.execPath, '-e', print]).succeeds()).toContain('cert-manager.io/v1');
});
