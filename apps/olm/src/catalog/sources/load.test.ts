import { expect, test } from 'vitest';
import { RateLimitError, RefusedAddressError } from '@ballast/oci';
import { ServerOnlyImageError } from '../readers/image.ts';
import { PullError } from './access.ts';
import { locationOf, mayFallBackToPod } from './load.ts';

test.each([
  [{ sourceType: 'configmap', configMap: 'c' }, 'configMap'],
  [{ sourceType: 'internal', configMap: 'c', image: 'i' }, 'configMap'],
  [{ sourceType: 'grpc', image: 'i', address: 'a' }, 'image'],
  [{ sourceType: 'grpc', address: 'a' }, 'address'],
])('%j is read from its %s', (spec, field) => {
  expect(locationOf({ spec })).toEqual({ field, value: spec[field] });
});

test.each([
  [{ sourceType: 'configmap', image: 'i' }, 'spec.configMap'],
  [{ sourceType: 'grpc' }, 'spec.image or spec.address'],
  [{ sourceType: 'git' }, 'spec.sourceType'],
])('%j is refused', (spec, field) => {
  expect(() => locationOf({ spec })).toThrow(field);
});

const limited = new AggregateError([new Error(), new RateLimitError(429, '', 0)]);
const dataOnly = { spec: { grpcPodConfig: { extractContent: { catalogDir: '/configs' } } } };

test.each([
  ['a SQLite index', new ServerOnlyImageError(), { readBefore: true }, true],
  ['a first pull that fails', new PullError(), {}, true],
  ['an outage', new PullError(), { readBefore: true }, false],
  ['a registry that wants a pause', new PullError('', { cause: limited }), {}, false],
  ['a pause, when a pod serves it already', new PullError('', { cause: limited }), { isRunning: true }, true],
  ['a refused host', new RefusedAddressError(''), {}, false],
  ['broken content', new Error(), {}, false],
  ['an image of data only', new PullError(), { source: dataOnly, olmImage: 'olm' }, true],
  ['an image of data only, with no server to copy in', new PullError(), { source: dataOnly }, false],
])('whether %s gets a pod', (_, error, request, expected) => {
  expect(mayFallBackToPod(error, { source: { spec: {} }, isRunning: false, ...request })).toBe(expected);
});
