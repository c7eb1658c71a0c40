import { describe, expect, test } from 'vitest';
import { CapabilityReader } from '../model/capabilities.ts';
import { catalogOf, needs, packageOf, provides, requires } from '../testing/samples.fixture.ts';
import { forecast } from './forecast.ts';
import { resolve, resolveAsync } from './resolve.ts';

/** A package from its versions' properties, as `{ 1: [...], 2: [...] }`. */
const operator = (name, versions) =>
  packageOf(
    name,
    Object.keys(versions).map((major) => `${major}.0.0`),
    (version) => ({ properties: versions[parseInt(version)] }),
  );
const described = (value) => ({ type: 'olm.csv.metadata', value });
const label = (name) => ({ type: 'olm.label', value: { label: name } });
const constraint = (value) => ({ type: 'olm.constraint', value });
const gvk = (kind) => ({ gvk: provides(kind).value });
const short = (name) => name.replace(/\.v(\d+)\.0\.0$/, '$1');

const sourceOf = async (name, packages, more) => ({
  name,
  namespace: 'olm',
  priority: 0,
  catalog: await catalogOf(packages.flat()),
  ...more,
});

async function requestOf(packages, subscriptions, { installed = [], others = [], ...rest } = {}) {
  const source = await sourceOf('main', packages);
  const bundles = [...source.catalog.packages.values()].flatMap((owner) => [...owner.bundles.values()]);
  return {
    namespace: 'team',
    sources: [...others, source],
    subscriptions: subscriptions.map((subscription) => ({
      name: subscription.packageName ?? subscription,
      packageName: subscription,
      source,
      ...(subscription.packageName && subscription),
    })),
    installed: installed.map((one) => bundles.find(({ name }) => short(name) === one) ?? one),
    ...rest,
  };
}

const plansOf = (groups) => groups.map(({ steps }) => steps.map(({ bundle }) => short(bundle.name)).join(' '));

async function resolved(...args) {
  const { groups, outcomes } = resolve(await requestOf(...args));
  return { plans: plansOf(groups), groups, ...Object.fromEntries(outcomes) };
}

describe('a Subscription that is changed to another package', () => {
  const heir = (edge) =>
    operator('b', { 1: [] }).map((one) => (one.entries ? { ...one, entries: [{ name: 'b.v1.0.0', ...edge }] } : one));
  const old = [operator('a', { 1: [] }), operator('user', { 1: [needs('a', '1.x')] })];
  const moved = { packageName: 'b', formerCSV: 'a.v1.0.0' };

  test.each([
    ['replaces', { replaces: 'a.v1.0.0' }, [moved], 'a.v1.0.0'],
    ['skips', { skips: ['a.v1.0.0'] }, [moved], 'a.v1.0.0'],
    ['only a skipRange', { skipRange: '<9.0.0' }, [moved], undefined],
    ['no edge', {}, [moved], undefined],
    ['a Subscription to the old package', { replaces: 'a.v1.0.0' }, [moved, 'a'], undefined],
    ['a CSV that it did not install', { replaces: 'a.v1.0.0' }, ['b'], undefined],
  ])('with %s', async (_, edge, subscriptions, replaces) => {
    const { groups } = await resolved([...old, heir(edge)], subscriptions, { installed: ['a1'] });
    expect(groups).toMatchObject([{ steps: [{ bundle: { name: 'b.v1.0.0' }, replaces }] }]);
  });

  test('stays while another operator needs the old one', async () => {
    const packages = [...old, heir({ replaces: 'a.v1.0.0' })];
    const { plans, b } = await resolved(packages, [moved, 'user'], { installed: ['a1', 'user1'] });
    expect([plans, b.heldBack]).toEqual([[], expect.stringContaining('user.v1.0.0')]);
  });
});

describe('one package', () => {
  const chain = [operator('a', { 1: [], 2: [], 3: [] })];

  test.each([
    [{}, [], ['a3']],
    [{ startingCSV: 'a.v1.0.0' }, [], ['a1', 'a2', 'a3']],
    [{ startingCSV: 'a.v3.0.0' }, ['a1'], ['a2', 'a3']],
    [{ versionRange: '<3.0.0' }, [], ['a2']],
    [{ versionRange: '<3.0.0' }, ['a1'], ['a2']],
    [{}, ['a3'], []],
  ])('with %j and %j installed goes through %j', async (subscription, installed, hops) => {
    expect(
      forecast(await requestOf(chain, [{ packageName: 'a', ...subscription }], { installed })).hops.flatMap(plansOf),
    ).toEqual(hops);
  });

  test.each([
    [{ packageName: 'aa' }, 'Catalog main has no package aa. Set spec.name to a.'],
    [{ channel: 'fast' }, 'Package a has no channel fast. Set spec.channel to stable.'],
    [{ startingCSV: 'x' }, 'Package a has no entry x. Set spec.startingCSV to a.v3.0.0, a.v2.0.0 or a.v1.0.0.'],
    [{ versionRange: '^1' }, 'spec.versionRange: "^1" is not a version range'],
    [
      { versionRange: '>5.0.0' },
      'a.v3.0.0 is outside the spec.versionRange of Subscription s, >5.0.0. Widen that range',
    ],
  ])('with %j fails', async (subscription, message) => {
    expect((await resolved(chain, [{ packageName: 'a', name: 's', ...subscription }])).s.failure).toContain(message);
  });

  test('an empty catalog, and a second Subscription, are told apart', async () => {
    expect((await resolved([], ['a'])).a.failure).toContain('Catalog main is empty');
    const { plans, again } = await resolved(chain, ['a', { packageName: 'a', name: 'again' }]);
    expect([plans, again.failure]).toEqual([
      ['a3'],
      'Subscription a already follows package a. Delete one of the two.',
    ]);
  });

  test.each([
    [
      described({ installModes: [{ type: 'AllNamespaces', supported: true }] }),
      'needs the install mode OwnNamespace, and a.v2.0.0 supports only AllNamespaces',
    ],
    [described({ minKubeVersion: '1.35.0' }), 'a.v2.0.0 needs Kubernetes 1.35.0 or later'],
    [{ type: 'olm.deprecated', value: {} }, 'marks a.v2.0.0 olm.deprecated'],
  ])('a head that cannot run here gives way to one that can: %j', async (property, message) => {
    const cluster = { installModes: ['OwnNamespace'], kubeVersion: 'v1.34.3-eks-1' };
    const { plans, a } = await resolved(
      [operator('a', { 1: [described({ minKubeVersion: '1.34.3' })], 2: [property] })],
      ['a'],
      cluster,
    );
    expect([plans, a]).toEqual([['a1'], { heldBack: expect.stringContaining(message) }]);
  });
});

test.each([
  ['1.30.0', true],
  ['1.31.0', false],
])('on Kubernetes %s, a cluster upgrade may change the answer: %s', async (kubeVersion, expected) => {
  const packages = [operator('a', { 1: [], 2: [described({ minKubeVersion: '1.31.0' })] })];
  expect(resolve(await requestOf(packages, ['a'], { kubeVersion })).dependsOnKubeVersion).toBe(expected);
});

describe('dependencies', () => {
  const rule =
    'properties.exists(p, p.type == "olm.package" && semver_compare(p.value.version, "1.5") < 0 && p.value.packageName.matches("(?i)^C"))';
  const providers = [
    operator('b', { 1: [provides('X'), label('lts')], 2: [provides('X')] }),
    operator('c', { 1: [provides('Y')], 2: [provides('Y')] }),
  ];

  test.each([
    [requires('X'), 'b2'],
    [needs('b', '<2.0.0'), 'b1'],
    [{ type: 'olm.label.required', value: { label: 'lts' } }, 'b1'],
    [constraint(gvk('Y')), 'c2'],
    [constraint({ cel: { rule } }), 'c1'],
    [constraint({ all: { constraints: [gvk('X'), { package: { packageName: 'b', versionRange: '1.x' } }] } }), 'b1'],
    [constraint({ any: { constraints: [gvk('Z'), gvk('Y')] } }), 'c2'],
    [constraint({ not: { constraints: [gvk('X'), gvk('Own')] } }), 'c2'],
  ])('%j brings in %s', async (property, chosen) => {
    expect((await resolved([operator('a', { 1: [provides('Own'), property] }), ...providers], ['a'])).plans).toEqual([
      `${chosen} a1`,
    ]);
  });

  test("come from the dependant's catalog, then by priority, then from the namespace, then by name", async () => {
    const provider = [operator('b', { 1: [provides('X')] })];
    const others = [
      await sourceOf('high', provider, { priority: 1 }),
      await sourceOf('own', provider, { namespace: 'team' }),
      await sourceOf('first', provider),
      await sourceOf('last', provider),
    ];
    const chosen = async (packages, visible) =>
      (await resolved([operator('a', { 1: [requires('X')] }), ...packages], ['a'], { others: visible.toReversed() }))
        .groups[0].steps[0].source.name;
    expect(await chosen(provider, others)).toBe('main');
    for (const [index, { name }] of others.entries()) expect(await chosen([], others.slice(index))).toBe(name);
  });

  test('a failure gives the chain of reasons, to that Subscription alone', async () => {
    const wanting = constraint({ failureMessage: 'Needs storage', ...gvk('Disk') });
    const packages = [
      operator('a', { 1: [needs('b', '>=1.0.0')] }),
      operator('b', { 1: [wanting] }),
      operator('c', { 1: [] }),
    ];
    expect(await resolved(packages, ['a', 'c'])).toMatchObject({
      plans: ['c1'],
      c: {},
      a: {
        failure:
          'Package a cannot be installed. a.v1.0.0 requires package b >=1.0.0, which b.v1.0.0 provides. ' +
          'b.v1.0.0 requires the API Disk.v1.example.com ("Needs storage"). No catalog that namespace team sees offers ' +
          'that. Add a CatalogSource that does.',
      },
    });
  });

  test('of two providers of one API, the older Subscription gets it', async () => {
    const { plans, b } = await resolved(
      [operator('a', { 1: [provides('X')] }), operator('b', { 1: [provides('X')] })],
      ['a', 'b'],
    );
    expect([plans, b.failure]).toEqual([
      ['a1'],
      expect.stringContaining('b.v1.0.0 and a.v1.0.0 both provide the API X.v1.example.com'),
    ]);
  });

  test.each([[['a', 'b']], [['b']]])(
    'no upgrade takes an API from a dependant, with the Subscriptions %j',
    async (subscriptions) => {
      const packages = [operator('a', { 1: [requires('X')] }), operator('b', { 1: [provides('X')], 2: [] })];
      const { plans, b } = await resolved(packages, subscriptions, { installed: ['a1', 'b1'] });
      expect(plans).toEqual([]);
      expect(b.heldBack).toContain(
        'a.v1.0.0 requires the API X.v1.example.com, which b.v1.0.0 provides. b.v2.0.0 would replace b.v1.0.0.',
      );
    },
  );

  test.each([
    ['exact versions', { 1: [needs('b', '1.0.0')], 2: [needs('b', '2.0.0')] }, { 1: [], 2: [] }, ['b2 a2']],
    ['an API that changes hands', { 1: [provides('X')], 2: [] }, { 1: [], 2: [provides('X')] }, ['a2 b2']],
    ['an API that is dropped on both sides', { 1: [requires('X')], 2: [] }, { 1: [provides('X')], 2: [] }, ['a2 b2']],
    [
      'an API that stays',
      { 1: [requires('X')], 2: [requires('X')] },
      { 1: [provides('X')], 2: [provides('X')] },
      ['b2', 'a2'],
    ],
  ])('upgrades with %s share a plan only if they must', async (_, a, b, plans) => {
    expect(
      (await resolved([operator('a', a), operator('b', b)], ['a', 'b'], { installed: ['a1', 'b1'] })).plans,
    ).toEqual(plans);
  });

  test('a dependency that was removed comes back, and one that cannot stops no neighbour', async () => {
    const [a, c] = [operator('a', { 1: [requires('X')] }), operator('c', { 1: [] })];
    const { groups } = await resolved([a, providers[0]], ['a'], { installed: ['a1'] });
    expect([plansOf(groups), groups[0].subscriptions]).toEqual([['b2'], ['a']]);
    expect(await resolved([a, c], ['a', 'c'], { installed: ['a1'] })).toMatchObject({
      plans: ['c1'],
      a: { failure: expect.stringContaining('a.v1.0.0 lacks a dependency') },
    });
  });

  test('an operator of another namespace serves, collides or relies on ours', async () => {
    const foreign = (properties, serves) => [
      { ...new CapabilityReader().read('o.v1', properties), namespace: 'operators', serves },
    ];
    const packages = [operator('a', { 1: [requires('X')] }), operator('b', { 1: [provides('X')], 2: [] })];
    expect((await resolved(packages, ['a'], { foreignOperators: foreign([provides('X')], true) })).plans).toEqual([
      'a1',
    ]);
    expect(
      (await resolved(packages, ['a'], { foreignOperators: foreign([provides('X')], false) })).a.failure,
    ).toContain(
      'installed. a.v1.0.0 requires the API X.v1.example.com, which b.v1.0.0 provides. o.v1 in namespace operators and b.v1.0.0 both',
    );
    const { b } = await resolved(packages, ['b'], {
      installed: ['b1'],
      foreignOperators: foreign([requires('X')], false),
    });
    expect(b.heldBack).toContain('o.v1 in namespace operators requires the API X');
  });
});

describe('hard cases', () => {
  const range = (count) => Array.from({ length: count }, (_, index) => index + 1);
  const versions = (count, properties) => Object.fromEntries(range(count).map((n) => [n, properties(n)]));
  // Thirteen packages, each of whose versions claims one of twelve APIs.
  const pigeons = [
    operator('hard', { 1: range(13).map((n) => needs(`p${n}`, '>0.0.0')) }),
    ...range(13).map((n) =>
      operator(
        `p${n}`,
        versions(12, (hole) => [provides(`Hole${hole}`)]),
      ),
    ),
    operator('easy', { 1: [] }),
  ];

  test('the search ends at its budget, lets other work run meanwhile, and fails only the Subscription at fault', async () => {
    const request = await requestOf(pigeons, ['hard', 'easy']);
    let turns = 0;
    const ticking = setInterval(() => turns++, 0);
    const { groups, outcomes } = await resolveAsync(request).finally(() => clearInterval(ticking));
    expect([plansOf(groups), outcomes.get('hard').failure]).toEqual([
      ['easy1'],
      expect.stringContaining('limit of 1000000 steps'),
    ]);
    expect(turns).toBeGreaterThan(1);
  });

  test('a dead end at the bottom of a wide, deep chain is learned once', async () => {
    const links = range(30).map((n) =>
      operator(
        `l${n}`,
        versions(20, () => [needs(`l${n + 1}`, '>0.0.0')]),
      ),
    );
    expect((await resolved(links, ['l1'])).l1.failure).toMatch(/^[^]{0,1200}l30.v20.0.0 requires package l31/);
  });

  test.each([
    `${`[${range(30)}].all(x, `.repeat(6)}true${')'.repeat(6)}`,
    `["0123456789"]${'.map(s, s + s + s + s)'.repeat(20)}.size() > 0`,
  ])('a CEL rule that does too much is refused: %#', async (rule) => {
    const { a } = await resolved([operator('a', { 1: [constraint({ cel: { rule } })] })], ['a']);
    expect(a.failure).toContain('its CEL rule takes more than 20000 steps');
  });
});
