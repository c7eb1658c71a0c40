import { expect, test } from 'vitest';
import { connectionStatus } from './connection.ts';

const at = (second) => `2030-01-01T00:00:0${second}Z`;
const NOW = Date.parse(at(5)) + 300;
const stored = { connectionState: { lastObservedState: 'READY', lastConnect: at(2) } };

test.each([
  ['nothing has happened', {}, 2],
  ['the state changes', { state: 'TRANSIENT_FAILURE' }, 5],
  ['the content changes', { isNew: true }, 5],
  ['it is past the ConfigMap already', { updatedAt: at(1) }, 2],
  ['it is level with the ConfigMap', { updatedAt: at(2) }, 5],
  ['the ConfigMap changed in this second', { updatedAt: at(5) }, 6],
  ["another leader's clock was ahead", { updatedAt: at(8) }, 9],
])('lastConnect, when %s', (_, facts, second) => {
  const first = connectionStatus(stored, { state: 'READY', ...facts }, NOW);
  expect(first.connectionState.lastConnect).toBe(at(second));
  expect(connectionStatus(first, { state: 'READY', ...facts, isNew: false }, NOW + 60_000)).toEqual(first);
});

test.each([
  [
    { service: { metadata: { namespace: 'a', name: 'b', creationTimestamp: at(1) } } },
    'b.a.svc:50051',
    { protocol: 'grpc', serviceNamespace: 'a', serviceName: 'b', port: '50051', createdAt: at(1) },
  ],
  [{ address: 'host:1' }, 'host:1', { protocol: 'grpc', createdAt: at(5) }],
  [{}, undefined, undefined],
])('%j is reported at %s', (facts, address, registryService) => {
  const status = connectionStatus(stored, { state: 'READY', ...facts }, NOW);
  expect([status.connectionState.address, status.registryService]).toEqual([address, registryService]);
});
