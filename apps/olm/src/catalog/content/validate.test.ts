import { expect, test } from 'vitest';
import { catalogOf, csvOf, inline, needs, packageOf } from '../../testing/samples.fixture.ts';
import { validate } from './validate.ts';

const [A, B, C] = ['w.v1.0.0', 'w.v2.0.0', 'w.v3.0.0'];
const deprecations = (...entries) => ({ schema: 'olm.deprecations', package: 'w', entries });
const constraint = (value) => ({ type: 'olm.constraint', value });

/** The problems of a valid package of three versions, after `edit`. */
async function problemsAfter(edit) {
  const documents = packageOf('w', ['1.0.0', '2.0.0', '3.0.0']);
  const [owner, channel, a, b] = documents;
  edit({ documents, owner, channel, a, b });
  const catalog = await catalogOf([...documents, ...packageOf('bystander', ['1.0.0'])]);
  expect(catalog.available.byPackage.get('bystander')).toHaveLength(1);
  return validate(catalog);
}

test.each([
  ['nothing', () => {}],
  ['edges to absent bundles', ({ channel }) => Object.assign(channel.entries[0], { replaces: 'old', skips: ['x'] })],
  ['several successors of which one is nearer', ({ channel }) => (channel.entries[2].skipRange = '<3.0.0')],
  ['a skipped branch', ({ channel }) => Object.assign(channel.entries[2], { replaces: A, skips: [B] })],
  ['build metadata', ({ b }) => (b.properties[0].value.version = '1.0.0+2')],
  [
    'unknown schemas and properties',
    ({ documents, a }) => documents.push({ schema: 'x' }) && a.properties.push({ type: 'y', value: 1 }),
  ],
])('accepts %s', async (_, edit) => {
  expect(await problemsAfter(edit)).toEqual([]);
});

test.each([
  ['has no olm.package object', ({ documents }) => documents.shift()],
  ['is also defined in index.yaml', ({ documents, owner }) => documents.push(owner)],
  [
    'has no channel fast, which is its default. Set defaultChannel to stable',
    ({ owner }) => (owner.defaultChannel = 'fast'),
  ],
  ['needs a name of at most 63', ({ documents }) => documents.push(...packageOf('Not_A_Label', ['1.0.0']))],
  ['package w has no channel', ({ documents }) => documents.splice(1, 1)],
  ['its name is empty', ({ channel }) => (channel.name = '')],
  ['name: expected string, received number', ({ channel }) => (channel.name = 4.1)],
  ['it has no entries', ({ channel }) => (channel.entries = [])],
  [`it lists ${A} twice`, ({ channel }) => channel.entries.push({ name: A })],
  [`it lists ${C}, for which there is no usable bundle`, ({ documents }) => documents.pop()],
  ['empty item in skips', ({ channel }) => (channel.entries[1].skips = [''])],
  ['"^1.0.0" is not a version range', ({ channel }) => (channel.entries[1].skipRange = '^1.0.0')],
  ['it has no head', ({ channel }) => (channel.entries[0].replaces = C)],
  [`form a cycle at ${B}`, ({ channel }) => (channel.entries[0].replaces = B)],
  [
    `several heads, which no other entry replaces or skips: ${B} and ${C}`,
    ({ channel }) => (channel.entries[2].replaces = A),
  ],
  [`${A} has an ambiguous successor: ${B} and ${C}`, ({ channel }) => (channel.entries[2].replaces = A)],
  [
    `old has an ambiguous successor: ${A} and ${B}`,
    ({ channel }) =>
      (channel.entries = [
        { name: A, replaces: 'old' },
        { name: B, replaces: 'old' },
        { name: C, skips: [A, B] },
      ]),
  ],
  [`from the stranded ${A}`, ({ channel }) => (channel.entries[2].skips = [B])],
  [`bundle ${C} is in no channel`, ({ channel }) => channel.entries.pop()],
  [`has the same version as ${A}`, ({ b }) => (b.properties[0].value.version = '1.0.0')],
  ['exactly one olm.package property', ({ a }) => (a.properties = [])],
  ['names package other', ({ a }) => (a.properties[0].value.packageName = 'other')],
  ['"v1.0.0" is not a semantic version', ({ a }) => (a.properties[0].value.version = 'v1.0.0')],
  ['must be named w-v1.0.0-2', ({ a }) => (a.properties[0].value.release = '2')],
  ['needs an image', ({ a }) => (a.image = '')],
  ['is not an image reference', ({ a }) => (a.relatedImages = [{ image: 'Not An Image' }])],
  ['its CSV is named x.v1.0.0', ({ a }) => a.properties.push(inline(csvOf('x', '1.0.0')))],
  ['property olm.package.required: "~1" is not', ({ a }) => a.properties.push(needs('x', '~1'))],
  ['needs exactly one of gvk', ({ a }) => a.properties.push(constraint({ failureMessage: 'x' }))],
  ['Unrecognized key', ({ a }) => a.properties.push(constraint({ gvks: {} }))],
  ['limit of 128 KiB', ({ a }) => a.properties.push(constraint({ failureMessage: 'x'.repeat(140_000) }))],
  ['CEL rule cannot be read', ({ a }) => a.properties.push(constraint({ cel: { rule: '1 +' } }))],
  ['at most 16 brackets', ({ a }) => a.properties.push(constraint({ cel: { rule: '('.repeat(1000) } }))],
  [
    'limit of 64 levels',
    ({ a }) => a.properties.push({ type: 'x', value: JSON.parse('['.repeat(99) + ']'.repeat(99)) }),
  ],
  [
    'olm.channel fast does not exist',
    ({ documents }) =>
      documents.push(deprecations({ reference: { schema: 'olm.channel', name: 'fast' }, message: 'm' })),
  ],
  [
    'has an empty message',
    ({ documents }) => documents.push(deprecations({ reference: { schema: 'olm.package' }, message: '' })),
  ],
  [
    'must have no name',
    ({ documents }) => documents.push(deprecations({ reference: { schema: 'olm.package', name: 'w' }, message: 'm' })),
  ],
])('reports, with its file: %s', async (message, edit) => {
  expect(await problemsAfter(edit)).toContainEqual(
    expect.objectContaining({ file: 'index.yaml', message: expect.stringContaining(message) }),
  );
});
