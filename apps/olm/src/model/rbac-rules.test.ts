import { expect, test } from 'vitest';
import { covers } from './rbac-rules.ts';

const rule = (verbs, resources, more) => ({
  apiGroups: [''],
  verbs: verbs.split(' '),
  resources: resources.split(' '),
  ...more,
});
const url = (path) => ({ verbs: ['get'], nonResourceURLs: [path] });
const named = (...resourceNames) => rule('get', 'pods', { resourceNames });

test.each([
  ['the same rule', [rule('get', 'pods')], rule('get', 'pods'), true],
  ['no rule', [], rule('get', 'pods'), false],
  ['rules taken together', [rule('get', 'pods'), rule('list', 'pods')], rule('get list', 'pods'), true],
  ['a verb on another resource', [rule('get', 'pods'), rule('list', 'nodes')], rule('get list', 'pods'), false],
  ['another group', [rule('get', 'pods', { apiGroups: ['apps'] })], rule('get', 'pods'), false],
  ['held wildcards', [rule('*', '*', { apiGroups: ['*'] })], rule('get', 'pods/log'), true],
  ['a needed wildcard', [rule('get list', 'pods')], rule('*', 'pods'), false],
  ['a subresource of anything', [rule('get', '*/scale')], rule('get', 'pods/scale'), true],
  ['a subresource by its parent', [rule('get', 'pods')], rule('get', 'pods/log'), false],
  ['a name by all names', [rule('get', 'pods')], named('a'), true],
  ['all names by one', [named('a')], rule('get', 'pods'), false],
  ['two names by one', [named('a')], named('a', 'b'), false],
  ['a URL by its prefix', [url('/healthz/*')], url('/healthz/etcd'), true],
  ['a URL by resources', [rule('*', '*')], url('/metrics'), false],
])('covering: %s', (_, held, needed, expected) => {
  expect(covers(held, needed)).toBe(expected);
});
