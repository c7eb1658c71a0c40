import { parseDocuments } from '@ballast/framework/yaml';
import { expect, it } from 'vitest';
import { poolFixture, specFixture } from '../../model/spec.fixture.ts';
import { configFor, configsOf } from './config.ts';

const withSettings = (additionalConfig, rest = {}) => specFixture({ general: { additionalConfig }, ...rest });

it.each([
  ['True', true],
  ['12', 12],
  ['007', '007'],
  ['["a", "b"]', ['a', 'b']],
  ['{"a": 1}', { a: 1 }],
  ['[not json', '[not json'],
  ['${ZONE}', '${ZONE}'],
  ['x\nnode.roles: [] # y', 'x\nnode.roles: [] # y'],
])('writes %j as one setting', (value, read) => {
  expect(parseDocuments(configFor(withSettings({ key: value })).text)).toEqual([{ key: read }]);
});

it('has a text that follows the settings and not their order', () => {
  const [first, reordered, changed] = [
    { a: '1', b: '2' },
    { b: '2', a: '1' },
    { a: '1', b: '3' },
  ].map((settings) => configFor(withSettings(settings)).text);
  expect(reordered).toBe(first);
  expect(changed).not.toBe(first);
});

it('gives a file of its own only to a pool that differs', () => {
  const nodePools = [
    poolFixture(),
    poolFixture({ component: 'hot', additionalConfig: { a: 'pool' } }),
    poolFixture({ component: 'front', roles: [] }),
  ];
  const files = configsOf(withSettings({ a: 'general' }, { nodePools }));
  expect(files.map(({ configMap, text }) => [configMap, ...parseDocuments(text)])).toEqual([
    ['logs-config', { a: 'general' }],
    ['logs-hot-config', { a: 'pool' }],
    ['logs-front-config', { a: 'general', 'node.roles': [] }],
  ]);
});

it('writes an int64 exactly, and keeps the checksum that running pods have', () => {
  expect(configFor(withSettings({ ids: '[9007199254740993]', mask: '0X1F' }))).toMatchObject({
    text: 'ids:\n  - 9007199254740993\nmask: 0X1F\n',
    checked: 'ids:\n  - 9007199254740992\nmask: 0X1F\n',
  });
});
