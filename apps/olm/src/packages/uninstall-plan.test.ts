import { expect, test } from 'vitest';
import { CapabilityReader } from '../model/capabilities.ts';
import { dependencyRecord, UNINSTALL_FINALIZER } from '../model/deletion-policy.ts';
import { csv, plan, subscription, target } from '../testing/objects.fixture.ts';
import { needs, provides, requires } from '../testing/samples.fixture.ts';
import { planUninstall, undecidedIn } from './uninstall-plan.ts';
import { obstaclesTo } from './uninstall-report.ts';
import { subjectOf } from './uninstall-subject.ts';

const DELETED = { deletionTimestamp: '2020-01-02T00:00:00Z' };
const UNINSTALLING = { ...DELETED, finalizers: [UNINSTALL_FINALIZER] };
const POLICY = { deletionPolicy: 'Uninstall' };

/** A name stands for a required package. */
const propertiesOf = (packageName, more, version = '1.0.0') => [
  { type: 'olm.package', value: { packageName, version } },
  ...more.map((one) => (typeof one === 'string' ? needs(one, '>=1.0.0') : one)),
];
function installed(name, more = [], { namespace, ...metadata } = {}) {
  const annotations = { 'operatorframework.io/properties': JSON.stringify({ properties: propertiesOf(name, more) }) };
  return csv(`${name}.v1.0.0`, { namespace, metadata: { annotations, ...metadata } });
}
const bundle = (name, version, ...more) =>
  new CapabilityReader().read(`${name}.v${version}`, propertiesOf(name, more, version));
const generated = (name) => subscription(name, {}, { annotations: { 'olm.generated-by': 'install-1' } });
const dependency = (name, ...more) => [generated(name), installed(name, more)];
const own = (name, ...more) => [subscription(name), installed(name, more)];
const deleted = (name, ...more) => [
  { ...subscription(name, POLICY, UNINSTALLING), status: { installedCSV: `${name}.v1.0.0` } },
  installed(name, more),
];
function begun(dependencies, uid) {
  const app = subscription('app', POLICY, UNINSTALLING);
  const annotations = dependencyRecord({ metadata: { uid: uid ?? app.metadata.uid } }, dependencies);
  return subscription('app', POLICY, { ...UNINSTALLING, annotations });
}
const fresh = (name) => target(name, { subscription: undefined });

/** Objects, and the bundles that catalogs are known to have. */
function factsOf(given) {
  const all = given.flat();
  const installs = (isOwn) => {
    const of = (kind) => all.filter((one) => one.kind === kind && (one.metadata.namespace === 'own') === isOwn);
    return { subscriptions: of('Subscription'), csvs: of('ClusterServiceVersion'), plans: of('InstallPlan') };
  };
  const bundlesOf = (_, name) => {
    const bundles = all.filter(({ packageName }) => packageName === name);
    return bundles.length > 0 ? bundles : undefined;
  };
  const made = all.filter(({ metadata }) => metadata?.annotations?.['olm.generated-by']);
  const names = made.map(({ metadata }) => metadata.name);
  return { namespace: 'own', targets: [''], ...installs(true), served: installs(false), generated: names, bundlesOf };
}
const planOf = (name, given) => planUninstall(subjectOf(name, factsOf(given)), factsOf(given));

/** What goes, with a star on what goes now; then why each other stays; then who is in the way. */
function outcome(given) {
  const { goes, next, kept, dependants } = planOf('app', given);
  return [
    ...goes.map((one) => one.name + (next.includes(one) ? '*' : '')),
    ...kept.map(({ operator, cause }) => `${operator.name}:${cause}`),
    ...dependants.map(({ name }) => `!${name}`),
  ].join(' ');
}

const APP = deleted('app', 'lib');
const done = (...targets) => plan(targets, { status: { phase: 'Complete' } });
const ownedBy = (uid, one) => ({ ...one, metadata: { ...one.metadata, ownerReferences: [{ uid }] } });
/** The Subscription `app`, whose catalog is missing, with this much of a record. */
function failing(record) {
  const whole = { uid: 'uid-own-app', packageName: 'app', catalog: 'olm/main', plans: [], ...record };
  const annotations = record && { 'ballast.dev/resolved': JSON.stringify(whole) };
  const status = { installedCSV: 'app.v1.0.0', conditions: [{ type: 'ResolutionFailed', status: 'True' }] };
  return [{ ...subscription('app', POLICY, { ...UNINSTALLING, annotations }), status }, installed('app')];
}
const BROUGHT = done(fresh('lib.v1.0.0'), target('app.v2.0.0'));

test.each([
  ['dependencies at any depth', [APP, dependency('lib', 'base'), dependency('base')], 'app* lib base'],
  ['a dependency by API', [deleted('app', requires('Gear')), dependency('lib', provides('Gear'))], 'app* lib'],
  ["another's unused dependency", [deleted('app'), dependency('lib')], 'app* lib:unproven'],
  ["another's dependency", [deleted('app'), dependency('lib'), own('other', 'lib')], 'app*'],
  ['a dropped dependency', [deleted('app'), BROUGHT, dependency('lib', 'base'), dependency('base')], 'app* base lib*'],
  ['one whose plan has gone', [failing({ plans: ['install-1'] }), dependency('lib')], 'app* lib*'],
  ['one that is needed', [deleted('app'), BROUGHT, dependency('lib'), own('other', 'lib')], 'app* lib:needed'],
  ['one that a user has subscribed to anew', [deleted('app'), BROUGHT, own('lib')], 'app*'],
  ['one and no policy', [own('app'), BROUGHT, dependency('lib')], 'app* lib:noPolicy'],
  [
    'one from a plan for two',
    [deleted('app'), done(fresh('lib.v1.0.0'), target('app.v2.0.0'), target('other.v1.0.0')), dependency('lib')],
    'app* lib:unproven',
  ],
  ['a Subscription that never resolved', [failing()], 'app:unresolved'],
  ['one that OLM has yet to see', [subscription('app', POLICY, UNINSTALLING), installed('app')], 'app:unresolved'],
  ['one that did before its catalog went', [failing({})], 'app*'],
  ['one that did from another catalog', [failing({ catalog: 'olm/old' })], 'app*'],
  ['one that did before a restore', [failing({ uid: 'old' })], 'app*'],
  ['a copy of it with another catalog', [failing({ uid: 'old', catalog: 'olm/old' })], 'app:unresolved'],
  ['one that did for another package', [failing({ packageName: 'old' })], 'app:unresolved'],
  ['one whose plan installed it', [failing(), ownedBy('uid-own-app', BROUGHT)], 'app*'],
  ["one beside its predecessor's plan", [failing(), ownedBy('old', BROUGHT)], 'app:unresolved'],
  ['no policy', [own('app', 'lib'), dependency('lib')], 'app* lib:noPolicy'],
  ["a user's Subscription", [APP, own('lib', 'base'), dependency('base')], 'app* lib:adopted'],
  ["a user's second Subscription", [APP, dependency('lib'), subscription('mine', { name: 'lib' })], 'app* lib:adopted'],
  ['no Subscription', [APP, installed('lib')], 'app* lib:unsubscribed'],
  [
    'a shared dependency',
    [APP, dependency('lib', 'base'), dependency('base'), own('other', 'lib')],
    'app* lib:needed base:needed',
  ],
  [
    'a dependant in another namespace',
    [APP, dependency('lib'), installed('far', ['lib'], { namespace: 'b' })],
    'app* lib:needed',
  ],
  [
    'one there that has its own',
    [
      APP,
      dependency('lib'),
      ['far', 'lib'].map((name) => installed(name, name === 'far' ? ['lib'] : [], { namespace: 'b' })),
    ],
    'app* lib',
  ],
  [
    'an upgrade that will need it',
    [APP, dependency('lib'), own('other'), plan([target('other.v2.0.0')]), bundle('other', '2.0.0', 'lib')],
    'app* lib:needed',
  ],
  [
    'an upgrade that will not',
    [APP, dependency('lib'), own('other'), plan([target('other.v2.0.0')]), bundle('other', '2.0.0')],
    'app* lib',
  ],
  [
    'an unreadable upgrade',
    [APP, dependency('lib'), own('other'), plan([target('other.v2.0.0')])],
    'app* lib:maybeNeeded',
  ],
  [
    'a new Subscription that may need it',
    [APP, dependency('lib'), subscription('new'), bundle('new', '1.0.0', 'lib')],
    'app* lib:maybeNeeded',
  ],
  ['one that cannot', [APP, dependency('lib'), subscription('new'), bundle('new', '1.0.0')], 'app* lib'],
  ['one with no catalog', [APP, dependency('lib'), subscription('new')], 'app* lib:maybeNeeded'],
  ['a dependant', [deleted('app'), own('top', 'app')], 'app* !top'],
  ['a dependant that is deleted too', [deleted('app'), deleted('top', 'app')], 'app* !top'],
  ['a dependant on its way out', [deleted('app'), installed('top', ['app'], DELETED)], 'app'],
  [
    'a dependant whose CSV will be restored',
    [deleted('app'), subscription('top'), installed('top', ['app'], DELETED)],
    'app* !top',
  ],
  [
    'a dependant with another provider',
    [deleted('app', provides('Gear')), own('top', requires('Gear')), own('spare', provides('Gear'))],
    'app*',
  ],
  ['a dependency that needs it back', [APP, dependency('lib', 'app')], 'app* lib*'],
  ['two that need each other, both deleted', [APP, deleted('lib', 'app')], 'app* lib*'],
  ['the same, while a third needs one', [APP, deleted('lib', 'app'), own('top', 'lib')], 'app* lib:needed !lib'],
  ['a rename', [APP, dependency('lib'), subscription('renamed', { name: 'app' })], 'app:followed'],
  ['its CSV on the way out', [begun(['lib']), installed('app', ['lib'], DELETED), dependency('lib')], 'app* lib'],
  ['its CSV gone', [begun(['lib', 'base']), dependency('lib', 'base'), dependency('base')], 'app* base lib*'],
  ["the dependency's Subscription gone", [begun(['lib']), installed('lib')], 'app* lib*'],
  ['a dependency that is adopted meanwhile', [begun(['lib']), own('lib')], 'app* lib:adopted'],
  ['a record from a backup', [begun(['lib'], 'another-uid'), dependency('lib')], 'app* lib:unproven'],
  [
    'a plan that is half done',
    [APP[0], installed('lib'), plan([fresh('lib.v1.0.0'), target('app.v1.0.0')]), bundle('app', '1.0.0', 'lib')],
    'app* lib',
  ],
  [
    'a half-done plan that has gone',
    [{ ...APP[0], status: { currentCSV: 'app.v1.0.0', installPlanRef: { name: 'install-1' } } }, dependency('lib')],
    'app* lib*',
  ],
])('with %s', (_, given, expected) => {
  expect(outcome(given)).toBe(expected);
});

test("a dependant's plan to install it again is not its own", () => {
  const { goes } = planOf('app', [begun([]), own('top', 'app'), plan([fresh('app.v1.0.0')])]);
  expect(goes[0].plans).toEqual([]);
});

const MINE = subscription('mine', { name: 'gear' });
const RENAMED = { ...MINE, spec: { name: 'cog' }, status: { lastInstalledCSV: 'gear.v1.0.0' } };
const MOVED = subscription('bystander', { name: 'gear' });
const CSVS = [installed('gear'), installed('bystander')];

test.each([
  ['its package', 'gear', [MINE], ['gear.v1.0.0']],
  ['its Subscription', 'mine', [MINE], ['gear.v1.0.0']],
  ['the package that its Subscription has moved to', 'cog', [RENAMED], ['gear.v1.0.0']],
  ['a Subscription whose former package another follows', 'mine', [RENAMED, subscription('gear')], []],
  ['its Subscription, with the kind', 'subscription/bystander', [MOVED], ['gear.v1.0.0']],
  ['its package, after an interruption', 'gear', [], ['gear.v1.0.0']],
  ['a CSV with no Subscription', 'bystander.v1.0.0', [MINE], ['bystander.v1.0.0']],
])('an operator is named by %s', (_, name, subscriptions, expected) => {
  const [{ csvs }] = planOf(name, [subscriptions, CSVS]).goes;
  expect(csvs.map(({ metadata }) => metadata.name)).toEqual(expected);
});

test.each([
  ['an installed package', 'bystander', [MOVED], 'Name subscription/bystander or bystander.v1.0.0.'],
  [
    "another's package",
    'bystander',
    [MOVED, subscription('b', { name: 'bystander' })],
    'Name subscription/bystander or subscription/b.',
  ],
  ['two Subscriptions', 'gear', [MINE, MOVED], 'Name subscription/mine or subscription/bystander.'],
])('a name that also stands for %s is refused', (_, name, subscriptions, expected) => {
  expect(() => planOf(name, [subscriptions, CSVS])).toThrow(expected);
});

test('a CSV that its Subscription would bring back is refused', () => {
  expect(() => planOf('gear.v1.0.0', [MINE, CSVS])).toThrow('Subscription mine would install gear.v1.0.0 again');
});

test('a dependency that may be needed is undecided, and so is what only it needs', () => {
  const others = [dependency('lib', 'base'), dependency('base'), dependency('shared'), own('other', 'shared')];
  const undecided = (app) =>
    undecidedIn(planOf('app', [app, ...others, subscription('new')])).map(({ operator }) => operator.name);
  expect(undecided(deleted('app', 'lib', 'shared'))).toEqual(['lib', 'base']);
  expect(undecided(own('app', 'lib', 'shared'))).toEqual([]);
});

test('a former package may be required too', () => {
  expect(planOf('mine', [RENAMED, CSVS, own('clock', 'gear')]).dependants).toMatchObject([{ name: 'clock' }]);
});

test.each([
  [false, 'required by 1 operator outside this namespace and top.v1.0.0,'],
  [true, 'required by top.v1.0.0 and b/far.v1.0.0,'],
])("other namespaces' operators are named to whoever sees all: %s", (seesAll, expected) => {
  const blocked = planOf('app', [deleted('app'), own('top', 'app'), installed('far', ['app'], { namespace: 'b' })]);
  expect(obstaclesTo(blocked, [], { namespace: 'own', seesAll })[0].message).toContain(expected);
});
