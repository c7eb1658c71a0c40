import { expect, test } from 'vitest';
import { componentLabel, fnv, hash62 } from './names.ts';

test("names come out as the original's", () => {
  expect(fnv('EtcdCluster.v1beta2.etcd.database.coreos.com')).toBe('c571d720f17289d3');
  expect(hash62('operators/global-operators/admin')).toBe('5UD4U2IfBGbw51Qy2Jaefk1uawvkj2OJILlc3w');
  expect(componentLabel(`${'a'.repeat(62)}.team`)).toBe(`operators.coreos.com/${'a'.repeat(62)}`);
});
