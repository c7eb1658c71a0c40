import { join } from 'node:path';
import { formatDocuments } from '@ballast/framework/yaml';
import { bundleAnnotations, CATALOG_FOLDER_LABEL } from '@ballast/olm-api';
import { useControlPlane } from '@ballast/testkit';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { openCatalog } from '../../../cli/location.ts';
import { olmFixture } from '../../../testing/olm.fixture.ts';
import { csvOf, folderOf, packageOf } from '../../../testing/samples.fixture.ts';
import { describeProblem } from '../../content/model.ts';
import { objectsOf } from '../../content/render.ts';
import { validate } from '../../content/validate.ts';

const { push, pushCatalog, hostOf } = olmFixture(useControlPlane());
let host;
const image = (version, name = 'w') => `${host}/${name}:${version.replace('+', '_')}`;

beforeAll(async () => {
  host = await hostOf();
  for (const [name, version] of [...['1.0.0', '1.0.0+b', '1.1.0'].map((one) => ['w', one]), ['x', '2.0.0']]) {
    // The template decides the channels and edges, so a bundle needs no channel, and its own `replaces` does not count.
    const annotations = bundleAnnotations({ packageName: name, channel: '' });
    await push(`${name}:${version.replace('+', '_')}`, [
      ['manifests/csv.yaml', formatDocuments([csvOf(name, version, { description: version, replaces: 'other' })])],
      ['metadata/annotations.yaml', formatDocuments([{ annotations }])],
    ]);
  }
  await pushCatalog('index', packageOf('w', ['1.0.0']));
});

async function open(location) {
  const catalog = await openCatalog(location);
  onTestFinished(() => catalog[Symbol.dispose]());
  const problems = validate(catalog).map((problem) => `${problem.severity} ${describeProblem(problem)}`);
  return { problems, objects: [...objectsOf(catalog)] };
}
const render = (template) => open(join(folderOf({ 't.yaml': template }), 't.yaml'));

const semver = (images, more) => [
  { schema: 'olm.semver', stable: { bundles: images.map((one) => ({ image: one })) }, ...more },
];
const basic = (...entries) => [{ schema: 'olm.template.basic', entries }];

test('a semver template gives the package, its channels and its bundles', async () => {
  const { problems, objects } = await render(`Schema: olm.semver
GenerateMajorChannels: true
Candidate:
  Bundles:
  - Image: ${image('1.1.0')}
Stable:
  Bundles:
  - Image: ${image('1.1.0')}
  # - Image: gone
  - Image: ${image('1.0.0')}
`);
  const channel = (name, ...entries) => ({ schema: 'olm.channel', package: 'w', name, entries });
  const bundle = (version) =>
    expect.objectContaining({
      name: `w.v${version}`,
      image: image(version),
      relatedImages: [`localhost/w:${version}`, image(version)].map((one) => ({ name: '', image: one })),
    });
  expect(problems).toEqual([]);
  expect(objects).toEqual([
    { schema: 'olm.package', name: 'w', defaultChannel: 'stable-v1', description: '1.1.0' },
    channel('candidate-v1', { name: 'w.v1.1.0' }),
    channel('stable-v1', { name: 'w.v1.0.0' }, { name: 'w.v1.1.0', replaces: 'w.v1.0.0' }),
    bundle('1.0.0'),
    bundle('1.1.0'),
  ]);
});

test('a basic template keeps its objects, with keys in any case, and fills in its bundles', async () => {
  const own = { schema: 'example.notes', Text: 'kept' };
  const { problems, objects } = await render(
    basic(
      { Schema: 'olm.package', Name: 'w', DefaultChannel: 'a' },
      { Schema: 'olm.channel', Package: 'w', Name: 'a', Entries: [{ Name: 'w.v1.0.0', skiprange: '<1.0.0' }] },
      { Schema: 'olm.bundle', Image: image('1.0.0') },
      own,
    ),
  );
  expect(problems).toEqual([]);
  expect(objects).toEqual([
    { schema: 'olm.package', name: 'w', defaultChannel: 'a' },
    { schema: 'olm.channel', package: 'w', name: 'a', entries: [{ name: 'w.v1.0.0', skipRange: '<1.0.0' }] },
    expect.objectContaining({ schema: 'olm.bundle', package: 'w', name: 'w.v1.0.0', image: image('1.0.0') }),
    own,
  ]);
});

test.each([
  ['lists no bundle', () => semver([])],
  ['w:9.0.0 cannot be read as a bundle', () => semver([image('1.0.0'), image('9.0.0')])],
  ["it is a catalog's image", () => semver([image('latest', 'index')])],
  ['stable.bundles[0].image: team/w:1 has no registry', () => semver(['team/w:1'])],
  ['is of package x. Give each', () => semver([image('1.0.0'), image('2.0.0', 'x')])],
  ['which both have the version 1.0.0', () => semver([image('1.0.0'), image('1.0.0+b')])],
  ['w:1.0.0 twice', () => semver([image('1.0.0'), image('1.0.0')])],
  ['"fats"', () => semver([image('1.0.0')], { fats: {} })],
  ['stable is there twice', () => semver([image('1.0.0')], { Stable: {} })],
  ['Set generateMajorChannels', () => semver([image('1.0.0')], { defaultChannelTypePreference: 'major' })],
  ['<=1000 items', () => semver(Array(1001).fill(image('1.0.0')))],
  [
    'the key Image twice',
    () => `Schema: olm.semver\nFast:\n  Bundles:\n  - Image: ${image('1.0.0')}\n    Image: ${image('1.1.0')}`,
  ],
  ['entries[0]: package: it is read from', () => basic({ schema: 'olm.bundle', package: 'w', image: image('1.0.0') })],
  ['the key entries twice', () => `schema: olm.template.basic\nentries:\n- schema: a\nentries:\n- schema: b`],
  [
    'twice. Join the two, or start a new item',
    () => `schema: olm.template.basic\nentries:\n- schema: olm.channel\n  entries:\n  - name: a\n    name: b`,
  ],
  [
    'the key image twice',
    () =>
      `schema: olm.template.basic\nentries:\n- schema: olm.bundle\n  image: ${image('1.0.0')}\n  image: ${image('1.1.0')}`,
  ],
  ['entries[0].schema', () => basic({ image: image('1.0.0') })],
  ['limit of 10000 images', () => basic(...Array(10_001).fill({ schema: 'olm.bundle', image: image('1.0.0') }))],
])('a template gives nothing, and says: %s', async (message, template) => {
  expect(await render(template())).toEqual({ objects: [], problems: [expect.stringContaining(message)] });
});

test.each(['|', '>', '"'])('text after %s in a basic template may look like keys', async (style) => {
  const text = `${style}\n    entries:\n    name: a\n    - name: b\n    schema: c${style === '"' ? style : ''}`;
  const { problems, objects } = await render(
    `schema: olm.template.basic\nentries:\n- schema: notes\n  name: w\n  text: ${text}\n`,
  );
  expect([problems, objects.length]).toEqual([[], 1]);
});

test('in a folder, a template is rendered unless other files have its package', async () => {
  const template = semver([image('1.1.0')]);
  const beside = (name) => open(folderOf({ 'a.yaml': template, 'b.yaml': packageOf(name, ['1.0.0']) }));
  const bundlesOf = ({ objects }) => objects.filter(({ schema }) => schema === 'olm.bundle').map(({ name }) => name);
  const [other, same] = [await beside('y'), await beside('w')];
  expect([bundlesOf(other), other.problems]).toEqual([['w.v1.1.0', 'y.v1.0.0'], []]);
  expect([bundlesOf(same), same.problems]).toEqual([['w.v1.0.0'], [expect.stringMatching(/^warning .*name it alone/)]]);
});

test('a kind of template that is not read is an error', async () => {
  const { problems } = await render([{ schema: 'olm.template.substitutes', entries: [] }]);
  expect(problems).toEqual([expect.stringMatching(/^unreadable .*only olm.template.basic and olm.semver are read/)]);
});

test("a template in a catalog's image makes OLM pull nothing", async () => {
  const template = semver([image('1.1.0')]);
  const files = [['configs/t.yaml', formatDocuments(template)]];
  expect(await open(await push('templated:1', files, { [CATALOG_FOLDER_LABEL]: '/configs' }))).toEqual({
    objects: template,
    problems: [expect.stringMatching(/^unreadable .*not rendered, since it is in an image/)],
  });
});

const ENTRIES = [{ schema: 'olm.bundle', image: 'example.com/w:1' }];

test.each([
  { schema: 'olm.templates.basic', entries: [] },
  { schema: 'olm.tempalte.basic', entries: ENTRIES },
  { Schema: 'basic', Entries: [{ Schema: 'olm.package', Name: 'w' }] },
  { schema: 'olm.Semver' },
  { schema: 'olm.smever', Stable: { Bundles: [{ Image: 'example.com/w:1' }] } },
])('the misspelt template %j is an error', async (template) => {
  expect((await render([template])).problems).toEqual([expect.stringMatching(/^unreadable .*Correct its schema/)]);
});

test('documents of other schemas pass through a catalog', async () => {
  const own = [
    { schema: 'olm.notes', entries: [{ schema: 'example.note' }] },
    { schema: 'example.template', stable: true },
  ];
  expect(await render(own)).toEqual({ objects: own, problems: [] });
  const alike = { schema: 'example.archive', entries: ENTRIES };
  const { objects, problems } = await render([...packageOf('w', ['1.0.0']), ...own, alike]);
  expect([objects.slice(3), problems]).toEqual([[...own, alike], [expect.stringMatching(/^warning /)]]);
});
