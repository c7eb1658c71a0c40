import { expect, test } from 'vitest';
import { linesOf, stepOfCall, stepsOf } from './describe.ts';
import { SecretValues } from './secret-values.ts';

const secrets = new SecretValues();
const values = { password: 'p@ss "word"\n', pin: '7311', key: '-----BEGIN-----\nfirstlineofkey\nsecondlineofkey' };
secrets.learn({ apiVersion: 'v1', kind: 'Secret', data: { token: btoa('s3cr3t-token') }, stringData: values });
const knowledge = { secrets, orphaning: new Set(['orphaning']) };

const of = (kind, fields, metadata) => ({
  apiVersion: /Set|Deployment/.test(kind) ? 'apps/v1' : 'v1',
  kind,
  ...fields,
  metadata: { namespace: 'ns', name: 'a', uid: '1', ...metadata },
});
const lines = (before, after) => stepsOf({ before, after }, knowledge, 'ns').flatMap(linesOf);
const diff = (before, after) =>
  lines(of('ConfigMap', before), of('ConfigMap', after))
    .slice(1)
    .map((line) => line.trim());

test.each([
  [{ status: { a: 1 } }, { status: { a: 2 } }, []],
  [{ data: { a: '1' } }, { data: { a: 1 } }, ['~ data.a: "1" -> 1']],
  [{ n: 2n ** 62n }, { n: 2n ** 62n + 1n }, ['~ n: 4611686018427387904 -> 4611686018427387905']],
  [
    { a: `${'x'.repeat(500)}1` },
    { a: `${'x'.repeat(500)}2` },
    [`~ a: ...${'x'.repeat(30)}1" -> ...${'x'.repeat(30)}2"`],
  ],
  [{ spec: {} }, { spec: { emptyDir: {} } }, ['+ spec.emptyDir: {}']],
  [{}, { data: { constructor: 'x' } }, ['+ data.constructor: "x"']],
  [{ file: 'a\nb\nc\nd\n' }, { file: 'a\nB\nc\nd\ne\n' }, ['~ file:', '- b', '+ B', '+ e']],
  [
    { l: [{ name: 'b', v: 1 }] },
    { l: [{ name: 'a' }, { name: 'b', v: 2 }] },
    ['~ l[b].v: 1 -> 2', '+ l[a]:', '+   name: a'],
  ],
  [
    { l: [{ name: 'a' }, { name: 'b' }] },
    { l: [{ name: 'b' }, { name: 'a' }] },
    ['~ l (order):', '- - a', '- - b', '+ - b', '+ - a'],
  ],
  [{ l: [{ v: 1 }, { v: 2 }] }, { l: [{ v: 2 }] }, ['- l[0]:', '-   v: 1']],
  [{}, { 'a\u001b[2J\nb': 1 }, ['+ a\\x1b[2J\\x0ab: 1']],
])('difference %# is shown', (before, after, expected) => {
  expect(diff(before, after)).toEqual(expected);
});

test.each([
  ['s3cr3t-token', '(hidden)'],
  ['Bearer s3cr3t-token', 'Bearer (hidden)'],
  [btoa('s3cr3t-token'), '(hidden)'],
  [`Basic ${btoa('root:s3cr3t-token')}`, 'Basic (hidden)'],
  [`db://a:${encodeURIComponent('p@ss "word"')}@db`, 'db://a:(hidden)@db'],
  [JSON.stringify({ a: 'p@ss "word"' }), '{"a":"(hidden)"}'],
  ['key: |\n  firstlineofkey\n  secondlineofkey', 'key: |\n  (hidden)\n  (hidden)'],
  ['pin=7311 port=17311', 'pin=(hidden) port=17311'],
])('a copy of a value is hidden in %j', (text, hidden) => {
  expect(secrets.hide(text)).toBe(hidden);
});

const awkward = `n/9 "é'<😀>\\n&%41$+?~~~`;
const asGo = (text) => JSON.stringify(text).replace(/[<>&]/g, (one) => `\\u00${one.charCodeAt(0).toString(16)}`);
const inner = (quoted) => quoted.slice(1, -1);

test.each(
  Object.entries({
    userinfo: Object.assign(new URL('pg://u@h'), { password: awkward }).password,
    path: encodeURI(awkward),
    form: new URLSearchParams({ a: awkward }).toString().slice(2),
    'every byte, in lower case': Buffer.from(awkward).toString('hex').replace(/../g, '%$&'),
    'a URL in a URL': encodeURIComponent(encodeURIComponent(awkward)),
    "Go's JSON": inner(asGo(awkward)),
    'JSON in JSON': inner(JSON.stringify(inner(asGo(awkward)))),
    'JSON in a URL': encodeURIComponent(inner(asGo(awkward))),
    'JSON in ASCII': inner(asGo(awkward)).replace(
      /[^ -~]/g,
      (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
    XML: awkward.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&#34;').replaceAll("'", '&#x27;'),
    YAML: awkward.replaceAll("'", "''"),
    shell: awkward.replaceAll("'", "'\\''"),
    hex: Buffer.from(awkward).toString('hex'),
    base64url: Buffer.from(`user:${awkward}`).toString('base64url'),
    'base64 after a path': `v1/${Buffer.from(`u:${awkward}`).toString('base64')}`,
    'base64 in a URL': encodeURIComponent(Buffer.from(`user:${awkward}`).toString('base64')),
  }),
)('a value is hidden when it is spelt as %s', (_, spelt) => {
  const known = new SecretValues();
  known.learnSetting(awkward);
  expect(known.hide(`a%20b: ${spelt} @c`)).toBe('a%20b: (hidden) @c');
});

test.each(['plain-value', '"quoted-value"', 'ends-in\\'])('JSON stays JSON when %s is hidden in it', (value) => {
  const known = new SecretValues();
  known.learnSetting(value);
  expect(JSON.parse(known.hide(JSON.stringify(`is "${value}" or ${value}`)))).toBe('is "(hidden)" or (hidden)');
});

test('what a copy replaces is hidden too, as it may be the value before a rotation', () => {
  expect(diff({ a: 'former' }, { a: 's3cr3t-token' })).toEqual(['~ a: (hidden) -> (hidden)']);
  expect(diff({ a: 'x\nt=former' }, { a: 'x\nt=s3cr3t-token' })).toEqual(['~ a:', '- (hidden)', '+ t=(hidden)']);
  expect(diff({}, { pin: 7311 })).toEqual(['+ pin: (hidden)']);
});

test('a Secret shows its keys, and neither its values nor the copies in its annotations', () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{"b":"x"}', original: '{"b":"x"}' };
  expect(lines(of('Secret', { data: { a: 'eA==' } }), of('Secret', { data: { b: 'eA==' } }, { annotations }))).toEqual([
    'change   Secret a',
    '    - data.a: (hidden)',
    '    + data.b: (hidden)',
    '    + metadata.annotations.original: (hidden)',
  ]);
});

const set = (kind, image, spec, uid = '1') =>
  of(kind, { spec: { replicas: 3, template: { image }, ...spec } }, { uid });
const [deployment, statefulSet] = [set('Deployment', 'a'), set('StatefulSet', 'a')];
const owned = { ownerReferences: [{ controller: true }] };

test.each([
  [deployment, set('Deployment', 'b'), 'restart  every pod of Deployment a, in a rolling update'],
  [
    deployment,
    set('Deployment', 'b', { strategy: { type: 'Recreate' } }),
    'restart  every pod of Deployment a, all at once',
  ],
  [deployment, set('Deployment', 'b', { paused: true }), 'once it is no longer paused'],
  [deployment, set('Deployment', 'b', { replicas: 0 }), 'stop     3 of the 3 pods of Deployment a'],
  [deployment, set('Deployment', 'a', { replicas: 4 }), '~ spec.replicas: 3 -> 4'],
  [deployment, undefined, 'stop     every pod of Deployment a'],
  [
    set('DaemonSet', 'a', { replicas: undefined }),
    set('DaemonSet', 'b', { replicas: undefined }),
    'every pod of DaemonSet a',
  ],
  [
    statefulSet,
    set('StatefulSet', 'b', { updateStrategy: { type: 'OnDelete' } }),
    'only when it is deleted (OnDelete)',
  ],
  [statefulSet, set('StatefulSet', 'b', { updateStrategy: { rollingUpdate: { partition: 2 } } }), 'from number 2 on'],
  [statefulSet, set('StatefulSet', 'a', {}, '2'), 'restart  every pod of StatefulSet a, all at once'],
  [set('StatefulSet', 'a', {}, 'orphaning'), statefulSet, 'replace  StatefulSet a, keeping its pods'],
  [of('Pod', {}, owned), undefined, 'restart  Pod a'],
  [of('Pod'), undefined, 'stop     Pod a'],
  [of('Pod', { status: { phase: 'Succeeded' } }), undefined, 'delete   Pod a'],
  [of('PersistentVolumeClaim'), undefined, 'perhaps the data on its volume'],
])('change %# ends with what it does to pods and data', (before, after, last) => {
  expect(lines(before, after).at(-1)).toContain(last);
});

const keeping = (policy, spec, uid) => {
  const volumeClaimTemplates = [{ metadata: { name: 'data' } }];
  return set('StatefulSet', 'a', { volumeClaimTemplates, persistentVolumeClaimRetentionPolicy: policy, ...spec }, uid);
};
const [scaled, deleted] = [{ whenScaled: 'Delete' }, { whenDeleted: 'Delete' }];

test.each([
  [keeping(scaled), keeping(scaled, { replicas: 1 }), ['data-a-1', 'data-a-2']],
  [keeping({}), keeping(scaled, { replicas: 2 }), ['data-a-2']],
  [keeping(scaled), keeping({}, { replicas: 2 }), []],
  [keeping(scaled), keeping(scaled, { ordinals: { start: 1 } }), ['data-a-0']],
  [keeping(scaled, { replicas: 99 }), keeping(scaled), ['data-a-3 to data-a-98']],
  [keeping(scaled), undefined, []],
  [keeping(deleted), keeping(deleted, { replicas: 1 }), []],
  [keeping(deleted), undefined, ['data-a-0', 'data-a-1', 'data-a-2']],
  [keeping(deleted, { replicas: 1 }), keeping(deleted, {}, '2'), ['data-a-0']],
  [keeping(deleted, {}, 'orphaning'), keeping(deleted), []],
])('change %# of a StatefulSet names the claims that go', (before, after, names) => {
  expect(
    lines(before, after).flatMap((line) => /^delete +PersistentVolumeClaim ([^,]+)/.exec(line)?.[1] ?? []),
  ).toEqual(names);
});

test('an eviction is told from other calls', () => {
  const calls = ['POST /api/v1/namespaces/ns/pods/a/eviction', 'PUT /login?token=s3cr3t-token'];
  expect(calls.flatMap((call) => linesOf(stepOfCall(call, knowledge)))).toEqual([
    'evict    Pod ns/a',
    'send     PUT /login?token=(hidden)',
  ]);
});
