import { expect, test } from 'vitest';
import { addedEntries, withFieldSet } from './field-set.ts';

const [own, added] = [
  { verbs: ['get'], resources: ['pods'] },
  { verbs: ['list'], resources: ['pods'] },
];
const recorded = (kind, body) => withFieldSet({ kind, metadata: { name: 'app' }, ...body });
const role = recorded('ClusterRole', { rules: [own] });
const service = recorded('Service', { spec: { ports: [{ port: 80 }] } });
const account = recorded('ServiceAccount', {});

test.each([
  ['an untouched role', role, []],
  ["a role with a user's rule", { ...role, rules: [own, added] }, [added]],
  ['an aggregated role', { ...role, aggregationRule: {}, rules: [added] }, []],
  ['a role with no record', { metadata: {}, rules: [added] }, []],
  [
    "a Service with the server's defaults",
    { ...service, spec: { ports: [{ port: 80, protocol: 'TCP', targetPort: 80 }] } },
    [],
  ],
  ['an account', { ...account, imagePullSecrets: [{ name: 'app-dockercfg-x' }, { name: 'mine' }] }, [{ name: 'mine' }]],
])('what others have added to %s', (_, live, expected) => {
  expect([...addedEntries(live).values()].flat()).toEqual(expected);
});

test("a Secret's values are not in its record", () => {
  expect(JSON.stringify(recorded('Secret', { data: { key: 'c2VjcmV0' } }).metadata)).not.toContain('c2VjcmV0');
});
