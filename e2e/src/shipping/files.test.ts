// What is shipped as files, checked by the programs that will read them.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { debianPackages, findProgram } from '@ballast/cluster';
import { Discovery } from '@ballast/framework';
import { formatDocuments, parseDocuments } from '@ballast/framework/yaml';
import { corpusPath, describeUnless, program, run, useControlPlane, whyNoCorpus } from '@ballast/testkit';
import { beforeAll, describe, expect, test } from 'vitest';
import { ROOT, scratchFolder } from '../machine.fixture.ts';
import { PAGES } from '../manual/pages.fixture.ts';
import { writeInto } from '../project.fixture.ts';
import { APPS } from './site.fixture.ts';

const textOf = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
const objectsIn = (...path) => parseDocuments(textOf(...path), path.join('/'));
// conda-forge's Prometheus comes without promtool.
const find = async (name) =>
  name === 'promtool'
    ? (findProgram(name) ?? join(await debianPackages(name, ['prometheus']), 'usr/bin', name))
    : program(name);
const tool = async (name, ...args) => run([await find(name), ...args], { cwd: ROOT });
const render = async (app, ...flags) =>
  parseDocuments(
    await tool('helm', 'template', `deploy/${app}/chart`, '--namespace', APPS[app].namespace, ...flags),
    app,
  );

beforeAll(() => Promise.all(['helm', 'promtool', 'actionlint'].map(find)));

describe.each(Object.keys(APPS))('the chart of %s', (app) => {
  test('has the objects of the plain manifests', async () => {
    await tool('helm', 'lint', '--strict', '--namespace', APPS[app].namespace, `deploy/${app}/chart`);
    const plain = ['namespaces', 'operator', 'monitoring']
      .flatMap((name) => objectsIn('deploy', app, `${name}.yaml`))
      .filter(({ metadata, kind }) => kind !== 'Namespace' || metadata.name !== APPS[app].namespace);
    const byName = (objects) => Object.fromEntries(objects.map((one) => [`${one.kind} ${one.metadata.name}`, one]));
    const rendered = byName(await render(app, '--set=monitoring.enabled=true'));
    const [container] = rendered[`Deployment ${APPS[app].name}`].spec.template.spec.containers;
    container.env = container.env.filter(({ value }) => value !== '');
    expect(Object.keys(rendered).sort()).toEqual(Object.keys(byName(plain)).sort());
    expect(rendered).toMatchObject(byName(plain));
  });

  test('refuses a value that it does not have', async () => {
    await expect(render(app, '--set=manager.loglevel=debug')).rejects.toThrow(/manager/);
  });
});

test('values stay text, and a list of namespaces leaves no cluster-wide right', async () => {
  const env = [{ name: 'NOTE', value: 'a: b\n{{ .Values }} "c"' }];
  const flags = [
    '--set=watchNamespaces={a,b}',
    '--set=monitoring.enabled=true',
    `--set-json=env=${JSON.stringify(env)}`,
  ];
  const objects = await render('opensearch-operator', ...flags);
  const bindings = objects.filter(({ kind }) => kind.endsWith('Binding')).map(({ metadata }) => metadata.namespace);
  expect(objects.filter(({ kind }) => kind.startsWith('Cluster'))).toEqual([]);
  expect(bindings.sort()).toEqual(['a', 'b', 'opensearch-operator', undefined]);
  expect(objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].env).toEqual([
    { name: 'WATCH_NAMESPACE', value: 'a,b' },
    ...env,
  ]);
  await expect(render('olm', '--namespace=other')).rejects.toThrow('Install olm with --namespace olm');
});

const SEARCH = 'namespace="logs",opensearch_cluster="search"';
test.each([
  ['cli-manager', 'OperatorHasNoLeader', 'leader_election_master_status{JOB}', '1x60', '0x60'],
  ['cli-manager', 'OperatorReconcilesFailing', 'controller_runtime_reconcile_errors_total{JOB}', '0 1x59', '0+1x60'],
  ['olm', 'OperatorNotInstalled', 'csv_succeeded{name="a"}', '1x60', '0x60'],
  ['olm', 'CatalogNotReady', 'catalogsource_ready{name="a"}', '1x60', '0x60'],
  ['opensearch-operator', 'OpenSearchUnavailable', `opensearch_operator_cluster_health{${SEARCH}}`, '1x60', '-1x60'],
  [
    'opensearch-operator',
    'OpenSearchMachineLost',
    `opensearch_operator_cluster_lost_nodes{${SEARCH}}`,
    '1x5 0x55',
    '1x60',
  ],
  [
    'opensearch-operator',
    'OpenSearchRolloutStuck',
    `opensearch_operator_cluster_rollout_stalled_seconds{${SEARCH}}`,
    // A long rollout, whose pods take 20 minutes each.
    '0+120x9 '.repeat(6).trim(),
    '0+120x60',
  ],
  [
    'opensearch-operator',
    'OpenSearchStepFailing',
    `opensearch_operator_cluster_reconcile_error{${SEARCH}}`,
    '1x5 stale',
    '1x60',
  ],
  [
    'opensearch-operator',
    'OpenSearchCertificateEnding',
    `opensearch_operator_cluster_tls_certificate_remaining_days{${SEARCH}}`,
    '90x60',
    '3x60',
  ],
  // The test's clock starts in 1970, so a snapshot from two days before has a negative time.
  [
    'opensearch-operator',
    'OpenSearchSnapshotOld',
    `opensearch_operator_cluster_last_snapshot_timestamp_seconds{${SEARCH}}`,
    '-86400x60',
    '-172800x60',
  ],
])("%s's alert %s fires only when it should", async (app, alert, series, ...wellAndIll) => {
  const folder = scratchFolder();
  const { spec } = objectsIn('deploy', app, 'monitoring.yaml').find(({ kind }) => kind === 'PrometheusRule');
  const expr = `count(ALERTS{alertname="${alert}",alertstate="firing"}) or vector(0)`;
  const tests = wellAndIll.map((values, value) => ({
    interval: '2m',
    input_series: [{ series: series.replace('JOB', `job="${APPS[app].name}-metrics"`), values }],
    promql_expr_test: [{ expr, eval_time: '70m', exp_samples: [{ labels: '{}', value }] }],
  }));
  writeInto(folder, 'rules.yaml', formatDocuments([spec]));
  writeInto(folder, 'test.yaml', formatDocuments([{ rule_files: ['rules.yaml'], tests }]));
  expect(await tool('promtool', 'check', 'rules', join(folder, 'rules.yaml'))).toContain('SUCCESS');
  expect(await tool('promtool', 'test', 'rules', join(folder, 'test.yaml'))).toContain('SUCCESS');
});

test('the workflow passes actionlint', async () => {
  expect(await tool('actionlint', '.github/workflows/ci.yml')).toBe('');
});

describe('the API server', () => {
  const cluster = useControlPlane();
  beforeAll(async () => {
    await cluster.apply(...globSync('deploy/*/crds/*.yaml', { cwd: ROOT }).flatMap((file) => objectsIn(file)));
  });

  async function accepts(object) {
    const { group, apiVersion, plural, namespaced } = await new Discovery(cluster.client).find(object);
    const { namespace = 'default' } = object.metadata;
    await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    const scope = namespaced ? `/namespaces/${namespace}` : '';
    const path = `/${group ? 'apis' : 'api'}/${apiVersion}${scope}/${plural}`;
    const query = { dryRun: 'All', fieldValidation: 'Strict' };
    expect(await cluster.client.request({ method: 'POST', path, query, body: object })).toMatchObject({
      kind: object.kind,
    });
  }

  const examples = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/(?:```ya?ml|<<EOF)\n([^]*?)^(?:```|EOF)/gm)].flatMap(([, text]) =>
      parseDocuments(text, page).map((object) => ({ page, object })),
    ),
  );
  // A catalog's document and a mirror's list never go to the API server. manual.test.ts applies the Widgets, with their CRD.
  const manifests = examples.filter(({ object }) => !object.schema && !object.packages && object.kind !== 'Widget');
  test.each(manifests)('accepts the $object.kind of $page', ({ object }) => accepts(object));

  test.each(['cli-manager', 'opensearch-operator'])('accepts the CSV of %s, and its examples', async (app) => {
    const [csv] = objectsIn('deploy', app, 'bundle/manifests', `${app}.clusterserviceversion.yaml`);
    for (const object of [csv, ...JSON.parse(csv.metadata.annotations['alm-examples'])]) await accepts(object);
  });

  describeUnless(whyNoCorpus(), "with the Prometheus operator's CRD", () => {
    test('accepts the ServiceMonitors', async () => {
      const crd = corpusPath('cli-manager/crds/servicemonitors.monitoring.coreos.com.yaml');
      await cluster.apply(...parseDocuments(readFileSync(crd), crd));
      for (const app of Object.keys(APPS))
        for (const object of objectsIn('deploy', app, 'monitoring.yaml'))
          if (object.kind !== 'PrometheusRule') await accepts(object);
    });
  });
});
