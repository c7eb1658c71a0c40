import { expect, test } from 'vitest';
import { candidatesFor } from './candidates.ts';
import { IndexedMap } from './indexed-map.ts';

const objects = new IndexedMap();
for (const [namespace, count] of Object.entries({ small: 3, large: 300, larger: 400 })) {
  for (let index = 0; index < count; index++) {
    const metadata = { namespace, name: `${namespace}-${index}`, labels: { tier: 'web', id: `${namespace}-${index}` } };
    objects.set(metadata.name, { metadata });
  }
}

test.each([
  [{ namespace: 'small', selector: { matchLabels: { id: 'small-1' } } }, 3],
  [{ namespace: 'large', selector: { matchLabels: { id: 'large-1' } } }, 1],
  [{ namespace: 'large', selector: { matchLabels: { id: 'none' } } }, 0],
  [{ namespace: 'large', selector: { matchLabels: { tier: 'web' } } }, 300],
  [{ namespace: 'large', name: 'large-1' }, 1],
  [{ namespace: 'large' }, 300],
])('a list with %j goes through %i objects', (filter, count) => {
  expect([...candidatesFor(filter, objects)]).toHaveLength(count);
});
