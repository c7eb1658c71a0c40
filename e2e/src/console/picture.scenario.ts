// Stages the manual's picture. `BALLAST_SCREENSHOTS=docs/olm` saves it as console.png.
import { Namespace } from '@ballast/framework/kinds';
import { describeUnless } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { useBrowser, whyNoChromium } from './browser.fixture.ts';
import { packageOf } from './packages.fixture.ts';
import { crdOf } from './shop.fixture.ts';
import { useOlm } from './site.fixture.ts';
import { tenantOf } from './tenant.fixture.ts';

const may = (group, resource, ...verbs) => ({ apiGroups: [group], resources: [resource], verbs });

function queues(version, { rules, fields, certificates }) {
  const properties = Object.fromEntries(fields.map((name) => [name, { type: 'string' }]));
  const owned = [{ name: 'queues.example.com', version: 'v1', kind: 'Queue', displayName: 'Queues' }];
  return {
    version,
    rules: [may('apps', 'statefulsets', 'get', 'create', 'patch'), ...rules],
    spec: { displayName: 'Queue Operator', customresourcedefinitions: { owned } },
    others: [crdOf('Queue', 'example.com', { type: 'object', properties })],
    properties: [{ type: 'olm.package.required', value: { packageName: 'certificates', versionRange: certificates } }],
  };
}

describeUnless(whyNoChromium(), "the manual's picture", () => {
  const { cluster, offer, startConsole } = useOlm();
  const open = useBrowser({ timeout: 60_000 });

  test('shows an upgrade with the dependency, the rights and the CRD that it changes', async () => {
    await offer('shop', [
      ...packageOf('queues', [
        queues('1.4.0', { rules: [may('', 'configmaps', 'list')], fields: ['size'], certificates: '2.0.0' }),
        queues('1.5.0', {
          rules: [may('', 'secrets', 'get', 'watch')],
          fields: ['size', 'tls'],
          certificates: '2.1.0',
        }),
      ]),
      ...packageOf('certificates', [{ version: '2.0.0' }, { version: '2.1.0' }]),
    ]);
    await cluster.client.create(Namespace, { metadata: { name: 'payments' } });
    const team = await tenantOf(cluster, 'payments');
    await team.subscribe('queues', { startingCSV: 'queues.v1.4.0', installPlanApproval: 'Manual' });
    const page = await open(await startConsole(), '/operators/payments/queues', {
      viewport: { width: 1200, height: 624 },
    });
    await page.press('Approve');
    await page.shows('certificates.v2.0.0 is upgraded to certificates.v2.1.0');
    await page.named('row', 'secrets payments + get + watch').waitFor();
    expect(await page.named('row', /queues.example.com/).innerText()).toContain('adds spec.tls');
    await page.evaluate('scrollTo(0, 0)');
    await page.picture('console');
  });
});
