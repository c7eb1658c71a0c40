import { expect, test } from 'vitest';
import { entriesOf } from './update-graph.ts';

const bundle = (version, edges) => ({ name: version, version, release: '', skips: [], ...edges });
const edgesOf = ({ name, replaces = '-', skips = [] }) => [name, replaces, ...skips].join(' ');

test.each([
  ['semver-mode', [bundle('2.0.0'), bundle('1.0.0')], ['1.0.0 -', '2.0.0 1.0.0']],
  [
    'semver-mode',
    [bundle('1.0.0'), bundle('2.0.0'), bundle('3.0.0', { skips: ['2.0.0'] })],
    ['1.0.0 -', '2.0.0 1.0.0', '3.0.0 1.0.0 2.0.0'],
  ],
  [
    'semver-skippatch',
    [bundle('1.0.0'), bundle('1.1.0'), bundle('1.1.1')],
    ['1.0.0 -', '1.1.0 1.0.0', '1.1.1 1.0.0 1.1.0'],
  ],
  ['replaces-mode', [bundle('1.0.0'), bundle('2.0.0')], ['1.0.0 -', '2.0.0 -']],
  [
    'replaces-mode',
    [
      bundle('1.0.0'),
      bundle('2.0.0', { replaces: '1.0.0', isElsewhere: true }),
      bundle('3.0.0', { replaces: '2.0.0' }),
    ],
    ['1.0.0 -', '2.0.0 1.0.0', '3.0.0 2.0.0'],
  ],
])('%s gives each version its replaces and skips: %#', (mode, bundles, edges) => {
  const members = bundles.filter(({ isElsewhere }) => !isElsewhere);
  expect(entriesOf(members, new Map(bundles.map((one) => [one.name, one])), mode).map(edgesOf)).toEqual(edges);
});
