// Ways in which published packages are written, and the graph that opm gives each.
import { formatBundle } from '@ballast/olm-api';
import { expect, onTestFinished, test } from 'vitest';
import { openCatalog } from '../../cli/location.ts';
import { csvOf, folderOf } from '../../testing/samples.fixture.ts';
import { inlineObjectsOf } from '../content/bundle-content.ts';
import { validate } from '../content/validate.ts';

const v = (major) => `w.v${major}.0.0`;

/** Each version is `[major, channel, spec, other objects]`. The last in a channel is its head. */
const LAYOUTS = {
  'bundle folders': (versions) => [
    ['ci.yaml', 'updateGraph: replaces-mode'],
    ...versions.flatMap(([major, channel, spec, others = []]) =>
      [...formatBundle({ csv: csvOf('w', `${major}.0.0`, spec), others }, { packageName: 'w', channel })].map(
        ([path, content]) => [`${major}/${path}`, content],
      ),
    ),
  ],
  'a package manifest': (versions) => {
    const heads = new Map(versions.map(([major, name]) => [name, { name, currentCSV: v(major) }]));
    return [
      ['w.yaml', [{ packageName: 'w', defaultChannel: 'stable', channels: [...heads.values()] }]],
      ...versions.map(([major, , spec, others = []]) => [
        `${major}/all.yaml`,
        [csvOf('w', `${major}.0.0`, spec), ...others],
      ]),
    ];
  },
};
const layouts = Object.keys(LAYOUTS);

async function read(layout, ...versions) {
  const catalog = await openCatalog(folderOf(Object.fromEntries(LAYOUTS[layout](versions))));
  onTestFinished(() => catalog[Symbol.dispose]());
  expect(validate(catalog)).toEqual([]);
  const { channels, bundles } = catalog.packages.get('w');
  return { stable: channels.get('stable').entries, bundles };
}

test.each(layouts)('in %s, a channel has all that its members replace or skip', async (layout) => {
  const { stable } = await read(
    layout,
    [1, 'preview'],
    [2, 'preview', { replaces: v(1) }],
    [3, 'nightly'],
    [4, 'stable', { replaces: v(2), skips: [v(3)] }],
  );
  expect(stable).toEqual([
    { name: v(1) },
    { name: v(2), replaces: v(1) },
    { name: v(3) },
    { name: v(4), replaces: v(2), skips: [v(3)] },
  ]);
});

test.each(layouts)('in %s, no edge leads to a version that was withdrawn', async (layout) => {
  const { stable } = await read(
    layout,
    [1, 'stable'],
    [2, 'stable', { replaces: v(1) }],
    [3, 'stable', { replaces: v(1), skips: [v(2)] }],
  );
  expect(stable).toEqual([{ name: v(1) }, { name: v(2) }, { name: v(3), replaces: v(1), skips: [v(2)] }]);
});

test.each(layouts)('in %s, what only a withdrawn version replaces stays in its own channel', async (layout) => {
  const { stable } = await read(
    layout,
    [1, 'preview'],
    [2, 'preview', { replaces: v(1) }],
    [3, 'stable', { skips: [v(2)] }],
  );
  expect(stable).toEqual([{ name: v(2) }, { name: v(3), skips: [v(2)] }]);
});

test.each(layouts)('in %s, a Service with no apiVersion is part of its bundle', async (layout) => {
  const service = { kind: 'Service', metadata: { name: 'hook' } };
  const { bundles } = await read(layout, [1, 'stable', {}, [service]]);
  expect(inlineObjectsOf(bundles.get(v(1))).others).toEqual([{ apiVersion: 'v1', ...service }]);
});
