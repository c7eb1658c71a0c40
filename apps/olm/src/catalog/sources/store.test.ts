import { expect, test } from 'vitest';
import { CatalogSource } from '@ballast/olm-api';
import { CatalogStore } from './store.ts';

const sourceIn = (namespace, uid = '1') => ({ metadata: { namespace, name: 'main', uid } });
const content = { catalog: { [Symbol.dispose]() {} }, digest: '' };
const EXCLUDING = {
  metadata: { annotations: { 'olm.operatorframework.io/exclude-global-namespace-resolution': 'true' } },
};

test.each([
  { title: 'its own', loads: [{ content }] },
  { title: 'a global one', namespace: 'olm', loads: [{ content }] },
  { title: 'the last good content', loads: [{ content }, { loadError: 'down' }] },
  { title: "another tenant's", namespace: 'other', loads: [{ content }], problem: 'not visible' },
  {
    title: 'an excluded global one',
    namespace: 'olm',
    groups: [EXCLUDING],
    loads: [{ content }],
    problem: 'not visible',
  },
  { title: 'one that was never read', loads: [{ loadError: 'down' }], problem: 'cannot be read: down' },
  { title: 'a new one', loads: [], problem: 'is loading', isLoading: true },
  { title: 'one that was made again', uid: '2', loads: [{ content }], problem: 'is loading', isLoading: true },
])('a namespace looks up $title', ({ namespace = 'team', uid, groups = [], loads, problem, isLoading = false }) => {
  const [store, source] = [new CatalogStore(), sourceIn(namespace, uid)];
  for (const load of loads) store.record(sourceIn(namespace), load);
  const cache = {
    get: () => source,
    list: (kind, filter) => (kind === CatalogSource ? [source].filter(() => filter.namespace === namespace) : groups),
  };
  expect(store.lookup(cache, source.metadata, 'team')).toMatchObject(
    problem ? { problem: expect.stringContaining(problem) } : { catalog: content.catalog },
  );
  expect(store.isLoading(cache, 'team')).toBe(isLoading);
});

test.each([
  ['team', ['team'], true],
  ['other', ['other'], false],
  ['olm', [undefined], true],
])('a change of a catalog in %s wakes only those who see it', (namespace, woken, isSeen) => {
  const [store, source, wakes] = [new CatalogStore(), sourceIn(namespace), []];
  const cache = { list: (kind, filter) => (kind === CatalogSource && filter.namespace === namespace ? [source] : []) };
  store.record(source, { content });
  store.changes((_, only) => [only])((ref) => wakes.push(ref), cache);
  const before = store.revisionFor(cache, 'team');
  store.record(source, { loadError: 'down' });
  expect([wakes, store.revisionFor(cache, 'team') !== before]).toEqual([woken, isSeen]);
});
