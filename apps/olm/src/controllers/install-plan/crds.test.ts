import { findCondition } from '@ballast/framework';
import { CustomResourceDefinition, Event } from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, Subscription } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, test } from 'vitest';
import { createOlm } from '../../operator.ts';
import { olmFixture } from '../../testing/olm.fixture.ts';
import { crdOf, crdWith, kindOf, owning } from '../../testing/samples.fixture.ts';
import { ACCEPT_CRDS, STRICT_CRDS } from './crd-rules.ts';
import { TRIAL_GROUP } from './schema-checker.ts';

const cluster = useControlPlane();
const { offer, publish, tenant } = olmFixture(cluster);

const versionsOf = (crd) => crd.spec.versions;
const second = (crd) => versionsOf(crd).push({ ...versionsOf(crd)[0], name: 'v2', storage: false });
/** Only the API server's own validation applies the default before it runs the rule. */
function tighten(crd) {
  const properties = { size: { type: 'integer' }, limit: { type: 'integer', default: 5 } };
  const spec = {
    type: 'object',
    required: ['limit'],
    properties,
    'x-kubernetes-validations': [{ rule: 'self.size <= self.limit', message: 'too large' }],
  };
  versionsOf(crd)[0].schema.openAPIV3Schema = { type: 'object', properties: { spec } };
}

function evolving(name, kind, { editOld, editNew, owned = 'v1' }) {
  const others = (version) => {
    const crd = crdOf(kind);
    (version === '1.0.0' ? editOld : editNew)?.(crd);
    return [crd];
  };
  return publish(name, ['1.0.0', '2.0.0'], {
    others,
    spec: (version) => owning(kind, undefined, version === '1.0.0' ? 'v1' : owned),
  });
}

const legacy = {
  apiVersion: 'apiextensions.k8s.io/v1beta1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'relics.example.com' },
  spec: {
    group: 'example.com',
    version: 'v1',
    names: { kind: 'Relic', plural: 'relics' },
    subresources: { status: {} },
    additionalPrinterColumns: [{ name: 'Size', type: 'integer', JSONPath: '.spec.size' }],
    validation: {
      openAPIV3Schema: {
        properties: {
          metadata: { type: 'object', description: 'Not allowed in v1' },
          spec: {
            properties: {
              size: { type: 'integer', minimum: 1 },
              port: { anyOf: [{ type: 'string' }, { type: 'integer' }] },
              list: { type: 'array' },
              any: {},
            },
          },
        },
      },
    },
  },
};

const text = { type: 'string' };
const fields = (properties) => (crd) => (versionsOf(crd)[0] = versionsOf(crdWith('Any', undefined, properties))[0]);
const listOf = (properties) => ({ type: 'array', items: { type: 'object', properties } });
/** Its version v0 is not served. */
const retired = (properties) => (crd) => {
  fields({ a: text })(crd);
  versionsOf(crd).push({
    ...versionsOf(crdWith('Any', undefined, properties))[0],
    name: 'v0',
    served: false,
    storage: false,
  });
};
const requests = [];

beforeAll(async () => {
  await cluster.run(createOlm(), {
    transport: { onResponse: (method, _, path) => requests.push(`${method} ${path}`) },
  });
  const rename = (crd) => (versionsOf(crd)[0].name = 'v2');
  await offer(
    evolving('single', 'Single', { editNew: tighten }),
    evolving('shared', 'Shared', { editNew: tighten }),
    evolving('strict', 'Strict', { editNew: tighten }),
    ...['Used', 'Unused'].map((kind) =>
      evolving(kind.toLowerCase(), kind, {
        editOld: fields({ backup: text, pools: listOf({ name: text, zone: text }) }),
        editNew: fields({ pools: listOf({ name: text }) }),
      }),
    ),
    evolving('ahead', 'Ahead', { editOld: fields({ a: text }), editNew: fields({ b: text }) }),
    evolving('wider', 'Wider', { editOld: fields({ a: text }), editNew: fields({ a: text, b: text }) }),
    evolving('moved', 'Moved', {
      editOld: fields({ a: text }),
      editNew(crd) {
        fields({ a: text })(crd);
        versionsOf(crd)[0].storage = false;
        versionsOf(crd).push({ ...versionsOf(crdWith('Any', undefined, { b: text }))[0], name: 'v2' });
      },
    }),
    evolving('retired', 'Retired', { editOld: retired({ a: text }), editNew: retired({}) }),
    evolving('faulty', 'Faulty', {
      editOld: fields({ a: text, b: text }),
      editNew: fields({ a: { ...text, maxLength: 1 }, b: { ...text, maxLength: 9 } }),
    }),
    evolving('narrow', 'Narrow', { editOld: second }),
    evolving('stored', 'Stored', { editNew: rename, owned: 'v2' }),
    publish('relic', ['1.0.0'], { others: () => [legacy], spec: () => owning('Relic') }),
  );
});

async function installed(name) {
  const team = await tenant();
  await team.subscribe(name, { versionRange: '1.x' });
  await team.succeeded(`${name}.v1.0.0`);
  return {
    ...team,
    upgrade: (annotations) =>
      cluster.client.patch(
        Subscription,
        { namespace: team.namespace, name },
        { metadata: { annotations }, spec: { versionRange: null } },
      ),
    refusal: async () => (await team.condition(name, 'InstallPlanFailed')).message,
  };
}

test('with one owner, objects that would fail hold the upgrade, until that very one is accepted', async () => {
  const team = await installed('single');
  await Promise.all([
    team.create(kindOf('Single'), 'fine', { size: 5 }),
    team.create(kindOf('Single'), 'big', { size: 6 }),
  ]);
  await team.upgrade({ [ACCEPT_CRDS]: 'single.v1.0.0' });
  const finding = `refuses 1 existing object: ${team.namespace}/big (spec: Invalid value: "object": too large)`;
  expect(await team.refusal()).toContain(finding);
  expect(await team.refusal()).toContain(`${ACCEPT_CRDS}=single.v2.0.0`);
  await team.upgrade({ [ACCEPT_CRDS]: 'single.v2.0.0' });
  await team.succeeded('single.v2.0.0');
  await expect
    .poll(() => cluster.client.list(Event, team))
    .toContainEqual(
      expect.objectContaining({ type: 'Warning', reason: 'CRDValidation', message: expect.stringContaining(finding) }),
    );
  await expect
    .poll(async () =>
      (await cluster.client.list(CustomResourceDefinition)).filter(({ spec }) => spec.group === TRIAL_GROUP),
    )
    .toEqual([]);
});

test('the strict rule takes no acceptance', async () => {
  const team = await installed('strict');
  await team.create(kindOf('Strict'), 'big', { size: 6 });
  await team.upgrade({ [STRICT_CRDS]: 'true', [ACCEPT_CRDS]: 'strict.v2.0.0' });
  expect(await team.refusal()).toContain(`The Subscription has ${STRICT_CRDS}`);
});

test('a schema that drops a field in use waits with nothing written, until the objects are corrected', async () => {
  const team = await installed('used');
  const spec = { backup: 'daily', pools: [{ name: 'a' }, { name: 'b', zone: 'z' }] };
  await team.create(kindOf('Used'), 'db', spec);
  await team.upgrade();
  expect(await team.refusal()).toContain(`${team.namespace}/db (spec.backup, spec.pools[].zone)`);
  expect([await team.names(ClusterServiceVersion), (await team.get(kindOf('Used'), 'db')).spec]).toEqual([
    ['used.v1.0.0'],
    spec,
  ]);
  await team.patch(kindOf('Used'), 'db', { backup: null, pools: [] });
  await team.upgrade({ nudge: '1' });
  await team.succeeded('used.v2.0.0');
});

test('so does a new storage version without the field, if nothing converts to it', async () => {
  const team = await installed('moved');
  await team.create(kindOf('Moved'), 'db', { a: 'x' });
  await team.upgrade();
  expect(await team.refusal()).toMatch(/version v2.*db \(spec.a\)/);
});

test('and so does a version that is no longer served, if objects may still be stored in it', async () => {
  const team = await installed('retired');
  await team.create(kindOf('Retired'), 'db', { a: 'x' });
  const status = { storedVersions: ['v0', 'v1'] };
  await cluster.client.patch(
    CustomResourceDefinition,
    { name: 'retireds.example.com' },
    { status },
    { subresource: 'status' },
  );
  await team.upgrade();
  expect(await team.refusal()).toMatch(/version v0.*db \(spec.a\)/);
});

test('dropping a field that no object uses is not held', async () => {
  const team = await installed('unused');
  await team.create(kindOf('Unused'), 'db', { pools: [{ name: 'a' }] });
  await team.upgrade();
  await team.succeeded('unused.v2.0.0');
});

test('nor is it for an object that fails the old schema in the same way', async () => {
  const team = await installed('faulty');
  await team.create(kindOf('Faulty'), 'db', { a: 'long' });
  const { spec } = crdWith('Faulty', undefined, { a: { ...text, maxLength: 1 }, b: text });
  await cluster.client.patch(CustomResourceDefinition, { name: 'faultys.example.com' }, { spec });
  await team.upgrade();
  await team.succeeded('faulty.v2.0.0');
});

test("another namespace's later version, which lacks a field, holds an install until that is accepted", async () => {
  const [first, team] = [await tenant(), await tenant()];
  await first.subscribe('ahead');
  await first.succeeded('ahead.v2.0.0');
  await team.subscribe('ahead', { versionRange: '1.x' });
  expect((await team.condition('ahead', 'InstallPlanFailed')).message).toContain('would drop values of ahead.v1.0.0');
  await cluster.client.patch(
    Subscription,
    { ...team, name: 'ahead' },
    { metadata: { annotations: { [ACCEPT_CRDS]: 'ahead.v1.0.0' } } },
  );
  await team.succeeded('ahead.v1.0.0');
  const crd = await cluster.client.get(CustomResourceDefinition, { name: 'aheads.example.com' });
  expect(crd.metadata.annotations['ballast.dev/bundle-version']).toBe('ahead 2.0.0');
});

test('a schema that only adds fields costs no list', async () => {
  const team = await installed('wider');
  await team.upgrade();
  await team.succeeded('wider.v2.0.0');
  const lists = (plural) => requests.filter((line) => line.startsWith(`GET /apis/example.com/v1/${plural}`));
  expect([lists('widers').length, lists('unuseds').length]).toEqual([0, 1]);
});

test('with several, an object that fails holds it back with nothing written, and the plan resumes', async () => {
  const [other, team] = [await installed('shared'), await installed('shared')];
  await other.create(kindOf('Shared'), 'big', { size: 6 });
  const before = await cluster.client.get(CustomResourceDefinition, { name: 'shareds.example.com' });
  await team.upgrade();
  expect(await team.refusal()).toContain(`It is also owned by ${other.namespace}/shared.v1.0.0`);
  expect([
    await team.names(ClusterServiceVersion),
    await cluster.client.get(CustomResourceDefinition, before.metadata),
  ]).toEqual([['shared.v1.0.0'], before]);
  const plans = await team.names(InstallPlan);
  await other.remove(kindOf('Shared'), 'big');
  // No watch covers users' objects. This stands in for the interval at which a failed plan is tried again.
  await team.upgrade({ nudge: '1' });
  await team.succeeded('shared.v2.0.0');
  expect(await team.names(InstallPlan)).toEqual(plans);
});

test('a served version may go only when there is one owner', async () => {
  const [other, team] = [await installed('narrow'), await installed('narrow')];
  await team.upgrade();
  expect(await team.refusal()).toContain('would no longer serve v2');
  await other.uninstall('narrow');
  await team.succeeded('narrow.v2.0.0');
});

test('a stored version is never dropped', async () => {
  const team = await installed('stored');
  await team.upgrade();
  expect(await team.refusal()).toContain('would lose the stored version v1');
  expect(findCondition(await team.get(Subscription, 'stored'), 'InstallPlanFailed').reason).toBe(
    'InstallComponentFailed',
  );
});

test('a v1beta1 CRD installs, checks what it checked, and prunes nothing', async () => {
  const team = await installed('relic');
  const spec = { size: 1, port: 80, list: [{ a: 1 }], any: 'x', unlisted: { deep: true } };
  expect((await team.create(kindOf('Relic'), 'one', spec)).spec).toEqual(spec);
  await expect(team.create(kindOf('Relic'), 'two', { size: 0 })).rejects.toThrow('spec.size');
  const [version] = versionsOf(await cluster.client.get(CustomResourceDefinition, legacy.metadata));
  expect(version).toMatchObject({
    subresources: { status: {} },
    additionalPrinterColumns: [{ jsonPath: '.spec.size' }],
  });
});
