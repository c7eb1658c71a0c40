import { createServer as createPlainServer } from 'node:net';
import { createServer } from 'node:tls';
import { listen } from '@ballast/framework';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { expect, it, onTestFinished } from 'vitest';
import { ClientPool } from '../../client/client.ts';
import { verifyReload } from './hot-reload.ts';

const authority = await createAuthority({ commonName: 'ours' });
const [old, renewed] = await Promise.all([0, 1].map(() => issueCertificate(authority, { commonName: 'node' })));
const LONG_AGO = '2026-01-01T00:00:00Z';

/** Delivers a renewal that is long overdue to one pod, all of whose ports lead to `server`. */
async function deliverTo(server) {
  const port = await listen(server, { host: '127.0.0.1', port: 0 });
  onTestFinished(() => void server.close());
  const metadata = {
    name: 'node',
    creationTimestamp: '2025-01-01T00:00:00Z',
    annotations: { 'ballast.dev/certificates': 'new' },
  };
  const pod = { metadata, status: { phase: 'Running', podIP: '127.0.0.1' } };
  const client = { connection: { inCluster: true }, scoped: () => client };
  const real = new ClientPool().to({ name: 'logs' }, { pods: [pod], port }, { client });
  const context = {
    resource: { status: { certificates: { stamp: 'new', since: LONG_AGO, served: false } } },
    live: { pods: [pod] },
    opensearch: { handshake: (one, _, identity) => real.handshake(one, port, identity) },
    status: { set() {} },
  };
  const { stale, unverified } = await verifyReload(context, {
    stamp: 'new',
    admin: renewed,
    served: { transport: { leaves: { tls: renewed } } },
    unreachable: [],
  });
  return { stale, unverified };
}

it.each([
  ['serves the new certificate', () => createServer(renewed), [], []],
  ['serves the old one', () => createServer(old), ['node'], []],
  ['drops the connection', () => createPlainServer((socket) => socket.destroy()), [], ['node:9300']],
])('restarts a node only on evidence: one that %s', async (_, serve, stale, unverified) => {
  expect(await deliverTo(serve())).toEqual({ stale, unverified });
});
