import { expect, it } from 'vitest';
import { specFixture } from '../../model/spec.fixture.ts';
import { unconfirmedStartOf, upgradeAboutToBegin, versionRefusal } from './upgrade-checks.ts';

const official = (version) => `docker.io/opensearchproject/opensearch:${version}`;
const labels = { 'opensearch.org/opensearch-nodepool': 'nodes' };

function podOf(name, version, { image = official(version), state = { running: {} } } = {}) {
  return {
    metadata: { name, labels, annotations: { 'ballast.dev/opensearch-version': version } },
    spec: { containers: [{ name: 'opensearch', image }] },
    status: { containerStatuses: [{ name: 'opensearch', state }] },
  };
}

/** Node `a` has joined with 2.19.1. The template is that of `other`, a second pod that has not joined. */
function contextOf(
  fields,
  { first = podOf('a', '2.19.1'), other, status, annotations, created = {}, answers = true } = {},
) {
  const pods = [first, ...(other ? [other] : [])];
  const indices = Object.entries(created).map(([index, id]) => [index, { settings: { 'index.version.created': id } }]);
  return {
    cluster: specFixture(fields),
    resource: {
      metadata: { annotations },
      status: { initialized: true, version: '2.19.1', newestVersion: '2.19.1', ...status },
    },
    live: { pods, sets: [{ metadata: { labels }, spec: { replicas: 2, template: pods.at(-1) } }] },
    observation: answers ? { members: [{ name: 'a', version: '2.19.1' }] } : undefined,
    opensearch: { get: () => Promise.resolve(Object.fromEntries(indices)) },
  };
}

const to = (version, general) => ({ general: { version, ...general } });
const started = { version: '3.5.0', image: official('3.5.0') };
const [MADE_BY_2, MADE_BY_1, MADE_BY_ES7] = ['136407927', '135248027', '7100299'];
const mine = { image: 'mine:1.0.0' };

it.each(
  [
    [
      'a version that a pod has started on, unjoined',
      to('2.19.1'),
      { other: podOf('b', '3.5.0') },
      'has started on 3.5.0',
    ],
    ['the same, once that pod has gone', to('2.19.1'), { status: { started } }, 'has started on 3.5.0'],
    [
      'the same, at the risk of the user',
      to('2.19.1'),
      { status: { started }, annotations: { 'ballast.dev/skip-restart-rules': 'StartedVersion' } },
    ],
    ['a version whose image never came', to('2.19.1'), { other: podOf('b', '3.55.0', { state: { waiting: {} } }) }],
    [
      'a version that changed no image',
      to('2.19.1', mine),
      { first: podOf('a', '2.19.1', mine), other: podOf('b', '2.19.3', mine) },
    ],
    [
      'an older image under the same version',
      to('2.19.1', { image: official('2.18.0') }),
      {},
      'spec.general.image: a node has run 2.19.1',
    ],
    [
      "an image whose tags count someone's builds",
      to('2.19.1', { image: 'mine:0.9.0' }),
      { first: podOf('a', '2.19.1', mine) },
    ],
    ['3.x with indices of 2.x', to('3.5.0'), { created: { logs: MADE_BY_2 } }],
    [
      '3.x with older indices',
      to('3.5.0'),
      { created: { logs: MADE_BY_2, old: MADE_BY_1, older: MADE_BY_ES7 } },
      'reindex or delete old, older',
    ],
    [
      '3.x by its image alone',
      to('2.19.1', { image: official('3.5.0') }),
      { created: { old: MADE_BY_1 } },
      'reindex or delete old',
    ],
    ['3.x while nothing answers', to('3.5.0'), { answers: false }, 'cannot be checked'],
    ['3.x with a search pool', { ...to('3.5.0'), pool: { roles: ['search'] } }, {}, 'write warm'],
    ['a floating tag that the nodes run', to('2'), { first: podOf('a', '2'), other: podOf('b', '2') }],
    ['a floating tag in place of what it stands for', to('2'), {}, 'may be older or newer'],
    ['a floating tag of the next major version', to('3'), { created: { old: MADE_BY_1 } }, 'reindex or delete old'],
    ['from a floating tag to what the nodes run', to('2.19.1'), { first: podOf('a', '2') }],
    ['from a floating tag to less', to('2.18.0'), { first: podOf('a', '2') }, 'a node has run 2.19.1'],
    ['a later 2.x with older indices', to('2.19.3'), { created: { old: MADE_BY_1 } }],
  ].map(([name, fields, facts, words]) => [name, words, fields, facts]),
)('%s: %s', async (_, words, fields, facts) => {
  expect(await versionRefusal(contextOf(fields, facts))).toEqual(words && expect.stringContaining(words));
});

it('remembers a start until every node has said what it runs', () => {
  const context = contextOf({}, { other: podOf('b', '3.5.0') });
  expect(unconfirmedStartOf(context)).toEqual(started);
  context.resource.status.started = started;
  context.observation.members.push({ name: 'b', version: '2.19.1' });
  expect(unconfirmedStartOf(context)).toBeUndefined();
});

it('checks the version that an image had hidden, once that is unpinned', async () => {
  const context = contextOf(to('3.5.0'), {
    first: podOf('a', '3.5.0', { image: official('2.19.1') }),
    created: { old: MADE_BY_1 },
  });
  expect(await versionRefusal(context)).toContain('reindex or delete old');
});

it("checks an image's tag against the record of a cluster that is made again", async () => {
  const context = {
    ...contextOf(to('2.19.1', { image: official('3.5.0') })),
    resource: { metadata: {} },
    live: { pods: [], sets: [] },
    observation: undefined,
  };
  expect(await versionRefusal({ ...context, identity: { version: '2.19.1', image: official('2.19.1') } })).toContain(
    'spec.general.image',
  );
});

it.each([
  ['the same version', to('2.19.1'), {}, undefined],
  ['a new version', to('3.5.0'), {}, '3.5.0'],
  ['a new version while OpenSearch is silent', to('2.19.3'), { answers: false }, '2.19.3'],
  ['a new tag alone', to('2.19.1', { image: official('2.19.3') }), {}, '2.19.3'],
  ['a new version under a pinned image', to('2.19.3', { image: official('2.19.1') }), {}, undefined],
  [
    'the image that follows such a version',
    to('2.19.3', { image: official('2.19.3') }),
    { first: podOf('a', '2.19.3', { image: official('2.19.1') }) },
    '2.19.3',
  ],
  [
    'a tag that is a build number',
    to('2.19.3', { image: 'mine:9.0.0' }),
    { first: podOf('a', '2.19.1', mine) },
    '2.19.3',
  ],
  ['an upgrade that has begun', to('3.5.0'), { other: podOf('b', '3.5.0') }, undefined],
  ['a correction of its image', to('3.5.0', { image: 'mirror:3.5.0' }), { other: podOf('b', '3.5.0') }, undefined],
  ['a corrected version', to('2.19.2'), { other: podOf('b', '2.19.11') }, '2.19.2'],
  ['a corrected version, with no answer', to('2.19.2'), { other: podOf('b', '2.19.11'), answers: false }, undefined],
  ['a cluster that never ran', to('3.5.0'), { answers: false, status: { version: undefined } }, undefined],
])('the upgrade that is about to begin with %s', (_, spec, state, version) => {
  expect(upgradeAboutToBegin(contextOf(spec, state))).toBe(version);
});
