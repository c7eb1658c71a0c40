import { expect, test } from 'vitest';
import { contextFixture, OURS } from '../../context/cluster-context.fixture.ts';
import { specFixture } from '../../model/spec.fixture.ts';
import { applyRetainedSecret, retainedSecrets } from './retention.ts';

const ALWAYS = ['logs-ca', 'logs-admin-password', 'logs-security-config-applied'];
const dashboards = (annotations) => ({ metadata: { labels: OURS }, spec: { template: { metadata: { annotations } } } });
const emptyDir = { persistence: { emptyDir: {} } };

test.each([
  ['claims', {}, undefined, [...ALWAYS, 'logs-dashboards-password']],
  ['emptyDirs', emptyDir, undefined, []],
  ['a Dashboards of the first release, which would restart', {}, dashboards(), ALWAYS],
  [
    'a current Dashboards',
    {},
    dashboards({ 'ballast.dev/template-format': '2' }),
    [...ALWAYS, 'logs-dashboards-password'],
  ],
])('retains the right Secrets with %s', (_, pool, deployment, expected) => {
  expect(retainedSecrets(specFixture({ pool }), { peek: () => deployment })).toEqual(expected);
});

test.each([
  [false, 'stays with the volumes', {}, undefined],
  [true, 'has no volumes to stay with', emptyDir, undefined],
  [false, 'had no owner before', emptyDir, { metadata: {} }],
])('owned is %s for a Secret that %s', async (owned, _, pool, stored) => {
  const applied = [];
  await applyRetainedSecret(
    'logs-ca',
    stored,
    {},
    contextFixture({ spec: { pool }, apply: (...[, , options]) => applied.push(options) }),
  );
  expect(applied).toEqual([{ owned }]);
});
