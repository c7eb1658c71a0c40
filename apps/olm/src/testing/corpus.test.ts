import { existsSync, readdirSync } from 'node:fs';
import { corpusPath, describeUnless, whyNoCorpus } from '@ballast/testkit';
import { expect, test } from 'vitest';
import { describeProblem } from '../catalog/content/model.ts';
import { objectsOf } from '../catalog/content/render.ts';
import { validate } from '../catalog/content/validate.ts';
import { openCatalog } from '../cli/location.ts';
import { requestOf } from '../cli/resolve-request.ts';
import { forecast } from '../resolver/forecast.ts';
import { catalogOf } from './samples.fixture.ts';

const within = (folder) =>
  (existsSync(corpusPath('olm', folder)) ? readdirSync(corpusPath('olm', folder)) : []).map(
    (name) => `${folder}/${name}`,
  );
const ROOTS = ['community/kubernetes', 'community/openshift', 'bundles', ...within('fbc'), ...within('configmap')];

/** The faults of the data itself. */
const FAULTY_CHANNELS = ['beta', 'stable', 'v1.1', 'v1.2', 'v1.3', 'v1.4'].map((name) => `couchdb-operator/${name}`);
const PROBLEMS = {
  'community/kubernetes': [
    ...Array(6).fill(/^invalid .*couchdb-operator.* it has several heads/),
    ...Array(5).fill(/^invalid .*couchdb-operator.* has an ambiguous successor/),
  ],
  bundles: Array(2).fill(/^warning .*kuadrant-operator.*"oci:.* is not an image reference/),
};

const sourcesOf = (catalog) => [{ name: 'corpus', namespace: 'default', priority: 0, catalog }];
const hopsOf = (catalog, ...packages) =>
  forecast(requestOf(sourcesOf(catalog), packages, {})).hops.map((groups) =>
    groups.map(({ steps }) => steps.map(({ bundle }) => bundle.name)),
  );

describeUnless(whyNoCorpus(), 'real catalogs', () => {
  test.each(ROOTS)(
    '%s renders, and every channel resolves to its head from nothing and from each entry',
    async (root) => {
      using original = await openCatalog(corpusPath('olm', root));
      const catalog = await catalogOf([...objectsOf(original)]);
      expect(catalog.packages.size).toBeGreaterThan(0);
      expect(validate(original).map((problem) => `${problem.severity} ${describeProblem(problem)}`)).toEqual(
        (PROBLEMS[root] ?? []).map((text) => expect.stringMatching(text)),
      );
      const ends = [...catalog.packages.values()].flatMap((owner) =>
        [...owner.channels.values()].flatMap((channel) =>
          [undefined, ...channel.entries.map(({ name }) => name)].map((from) => {
            const { installed, outcomes } = forecast(
              requestOf(sourcesOf(catalog), [owner.name], { channel: channel.name, from }),
            );
            const end = installed.find(({ packageName }) => packageName === owner.name)?.name;
            return {
              place: `${owner.name}/${channel.name}`,
              from,
              end,
              head: channel.installable[0]?.name,
              ...outcomes.get(owner.name),
            };
          }),
        ),
      );
      const [faulty, sound] = [true, false].map((wanted) =>
        ends.filter(({ place }) => FAULTY_CHANNELS.includes(place) === wanted),
      );
      expect(sound.filter(({ end, head, failure }) => failure || end !== head)).toEqual([]);
      for (const { failure } of faulty) expect(failure).toMatch(/is broken in the catalog: it has several heads/);
    },
  );

  test('dependencies come with what needs them', async () => {
    using catalog = await openCatalog(corpusPath('olm/community'));
    const packagesOf = (name) => hopsOf(catalog, name)[0][0].map((csv) => csv.replace(/\..*/, ''));
    expect(packagesOf('node-healthcheck-operator')).toEqual(['poison-pill', 'node-healthcheck-operator']);
    expect(packagesOf('shipwright-operator')).toEqual(['tektoncd-operator', 'shipwright-operator']);
    expect(packagesOf('hawkbit-operator')).toEqual(['keycloak-operator', 'hawkbit-operator']);
    expect(packagesOf('awss3-operator-registry')).toEqual(['lib-bucket-provisioner', 'awss3operator']);
  });

  test('the four Kuadrant operators upgrade in one plan, and none moves alone', async () => {
    using catalog = await openCatalog(corpusPath('olm/bundles'));
    const others = ['authorino-operator@0.22.0', 'limitador-operator@0.16.0', 'dns-operator@0.15.0'];
    expect(hopsOf(catalog, 'kuadrant-operator@1.3.0', ...others)).toEqual([
      [
        [
          'authorino-operator.v0.23.0',
          'limitador-operator.v0.17.0',
          'dns-operator.v0.16.0',
          'kuadrant-operator.v1.4.0',
        ],
      ],
    ]);
    const { hops, outcomes } = forecast(
      requestOf(sourcesOf(catalog), others, { installed: ['kuadrant-operator@1.3.0'] }),
    );
    expect(hops).toEqual([]);
    expect(outcomes.get('dns-operator').heldBack).toContain(
      'kuadrant-operator.v1.3.0 requires package dns-operator 0.15.0',
    );
  });
});
