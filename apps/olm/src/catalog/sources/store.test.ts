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
