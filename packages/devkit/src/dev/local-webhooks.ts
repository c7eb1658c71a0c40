import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort, isListening } from '@ballast/cluster';
import { waitFor } from '@ballast/framework';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import type { WebhookTarget } from '@ballast/framework/webhook';

/** Lets a local API server call the webhooks of an operator on this machine. */
export interface LocalWebhooks {
  target: WebhookTarget;
  /** For the operator. */
  flags: string[];
  untilServed(signal: AbortSignal): Promise<unknown>;
}

const HOST = '127.0.0.1';

/** Chooses a port, and writes a certificate below `parent`. Both outlast the operator's restarts. */
export async function localWebhooks(parent: string): Promise<LocalWebhooks> {
  const [folder, port] = [join(parent, 'webhook-cert'), await freePort()];
  const authority = await createAuthority({ commonName: 'ballast-dev' });
  const { cert, key } = await issueCertificate(authority, { commonName: HOST, hosts: [HOST] });
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'tls.crt'), cert);
  await writeFile(join(folder, 'tls.key'), key, { mode: 0o600 });
  return {
    target: { certificates: 'mounted', url: `https://${HOST}:${port}`, trusted: authority.cert },
    flags: ['--webhook-bind-address', `${HOST}:${port}`, '--webhook-cert-path', folder],
    untilServed: (signal) => waitFor('the webhook server', () => isListening(port), { signal, intervalMs: 20 }),
  };
}
