import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import type { SecureContextOptions } from 'node:tls';
import { messageOf } from '../core/values/errors.ts';
import { type CertificateFiles, type CertificateSink, followFolder } from '../pki/certificate-folder.ts';
import type { Certificate } from '../pki/certificates.ts';

/** A plain-text reply. */
export interface TextReply {
  status: number;
  body: string;
  headers?: Record<string, string>;
}

/** Where a server's certificate is, and what it may negotiate. */
export interface ServingTls extends CertificateFiles, Pick<SecureContextOptions, 'minVersion' | 'ciphers'> {
  /** Holds the certificate and its key, which may come late and may change. Default: a self-signed one, in memory. */
  folder?: string;
}

/** The handler of each path. */
export type Routes = Record<string, (request: IncomingMessage) => Promise<TextReply> | TextReply>;

/**
 * A small server for probes and metrics. It reads no request body, and takes headers up to Node's 16 KiB. With `tls`,
 * it follows its certificate until `signal` aborts.
 */
export async function createEndpoints(
  routes: Routes,
  tls: ServingTls | undefined,
  { log, signal }: Omit<CertificateSink, 'use'>,
): Promise<Server> {
  const listener = listenerOf(new Map(Object.entries(routes)));
  if (!tls) return createServer(listener);
  const { folder, certName, keyName, ...settings } = tls;
  const server = (await import('node:https')).createServer(settings, listener);
  const use = (pair: Certificate): void => server.setSecureContext({ ...settings, ...pair });
  if (folder) void followFolder(folder, { log, signal, use }, { certName, keyName });
  else use(await createSelfSigned());
  return server;
}

/** For clients that do not verify it. It is made again at each start. */
async function createSelfSigned(): Promise<Certificate> {
  const { createAuthority, issueCertificate } = await import('../pki/issue.ts');
  const days = 3650;
  return issueCertificate(await createAuthority({ commonName: 'metrics-ca', days }), { commonName: 'metrics', days });
}

function listenerOf(routes: Map<string, Routes[string]>): RequestListener {
  return (request, response) => {
    const route =
      routes.get(request.url?.split('?')[0] ?? '') ?? ((): TextReply => ({ status: 404, body: 'not found' }));
    void Promise.try(route, request)
      .catch((error: unknown): TextReply => ({ status: 500, body: messageOf(error) }))
      .then(({ status, body, headers }) => {
        response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', ...headers }).end(body);
      });
  };
}
