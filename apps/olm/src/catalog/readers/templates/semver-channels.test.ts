import { expect, test } from 'vitest';
import { channelsOf } from './semver-channels.ts';

const channels = (versions, spans) =>
  channelsOf(
    'fast',
    versions.map((version) => ({ name: version, version })),
    spans,
  );

test('the last of each minor replaces the one before and skips the rest, and no edge leaves a major', () => {
  const versions = ['2.0.0', '1.10.0', '1.0.0', '1.2.1+b', '1.0.0-rc.1', '1.2.0'];
  expect(channels(versions, ['minor']).map(({ name, entries }) => [name, ...entries])).toEqual([
    ['fast-v1.0', { name: '1.0.0-rc.1' }, { name: '1.0.0', skips: ['1.0.0-rc.1'] }],
    ['fast-v1.2', { name: '1.2.0' }, { name: '1.2.1+b', replaces: '1.0.0', skips: ['1.0.0-rc.1', '1.2.0'] }],
    ['fast-v1.10', { name: '1.10.0', replaces: '1.2.1+b', skips: ['1.0.0', '1.0.0-rc.1', '1.2.0'] }],
    ['fast-v2.0', { name: '2.0.0' }],
  ]);
});

test.each([
  [['1.0.0', '1.1.0'], ['major'], 'fast-v1'],
  [['1.0.0', '2.0.0', '2.0.1'], ['minor', 'major'], 'fast-v2.0'],
  [['1.0.0', '2.0.0', '2.0.1'], ['major', 'minor'], 'fast-v2'],
  [['2.0.0', '2.1.0'], ['major', 'minor'], 'fast-v2.1'],
])('of %j, preferring %j, the default is %s', (versions, spans, expected) => {
  expect(channels(versions, spans).at(-1).name).toBe(expected);
});
