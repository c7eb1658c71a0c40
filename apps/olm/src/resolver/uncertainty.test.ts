import { expect, test } from 'vitest';
import { catalogOf, needs, packageOf } from '../testing/samples.fixture.ts';
import { resolve } from './resolve.ts';

const source = async (name, priority, documents) => ({
  name,
  namespace: 'olm',
  priority,
  catalog: await catalogOf(documents),
});
const library = packageOf('library', ['1.0.0']);
const app = packageOf('app', ['1.0.0', '2.0.0'], (version) => ({
  properties: version === '2.0.0' ? [needs('library', '1.x')] : [],
}));

test.each(
  [
    ['ranks above the provider', 2, [], library, []],
    ['ranks below the provider', 0, [], library, ['library.v1.0.0', 'app.v2.0.0']],
    ["ranks below the dependant's own catalog", 2, library, [], ['library.v1.0.0', 'app.v2.0.0']],
    ['may hold what the head needs', 0, [], [], []],
  ].map(([title, priority, own, other, installs]) => ({ title, priority, own, other, installs })),
)('an unreadable catalog that $title', async ({ priority, own, other, installs }) => {
  const sources = [
    await source('own', 1, [...app, ...own, ...packageOf('alone', ['1.0.0'])]),
    await source('other', 1, other),
  ];
  const { groups, outcomes } = resolve({
    namespace: 'team',
    sources,
    installed: [],
    unloaded: [{ name: 'down', namespace: 'olm', priority }],
    subscriptions: ['alone', 'app'].map((name) => ({ name, packageName: name, source: sources[0] })),
  });
  expect(groups.flatMap(({ steps }) => steps.map(({ bundle }) => bundle.name))).toEqual(['alone.v1.0.0', ...installs]);
  expect(outcomes.get('app').isUnknown ?? false).toBe(installs.length === 0);
});
