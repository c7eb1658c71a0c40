import { X509Certificate } from 'node:crypto';
import { secretText } from '@ballast/framework';
import { pairIn, splitCertificates } from '@ballast/framework/pki';
import type { TlsIdentity } from '../client/client.ts';
import { hostOf } from '../model/names.ts';
import type { EffectiveSpec } from '../model/spec.ts';
import { certificateName, suppliedBy, tlsOf } from '../model/tls.ts';
import type { InputReader } from './inputs.ts';

/** How the operator logs in and verifies the nodes. It only reads, so it serves for the original's clusters too. */
export async function clientTlsOf(
  cluster: EffectiveSpec,
  use: 'cluster' | 'security',
  { secret }: InputReader,
): Promise<TlsIdentity | undefined> {
  const http = tlsOf(cluster)?.http;
  if (!http) return undefined;
  const { adminSecret, operatorClientCert, operatorClientServerName } = cluster.security?.config ?? {};
  const first = async (...names: (string | undefined)[]): ReturnType<InputReader['secret']> => {
    for (const name of names) {
      const found = name && (await secret(name));
      if (found) return found;
    }
    return undefined;
  };
  const own = use === 'cluster' ? await first(operatorClientCert?.name) : undefined;
  const { cert, key } = pairIn((own ?? (await first(certificateName(cluster, 'admin'), adminSecret?.name)))?.data);
  const served = await first(certificateName(cluster, 'http'), suppliedBy(http));
  const trusted = [own, served, await first(http.caSecret?.name)].map((one) => secretText(one, 'ca.crt'));
  const names = operatorClientServerName
    ? [operatorClientServerName]
    : [hostOf(cluster), cluster.name, ...namesOf(pairIn(served?.data).cert)];
  return { ca: trusted.join('\n').trim(), names, ...(cert && key && { cert, key }) };
}

function namesOf(cert: string): string[] {
  const [leaf] = splitCertificates(cert);
  const names = leaf ? (new X509Certificate(leaf).subjectAltName ?? '') : '';
  return [...names.matchAll(/DNS:([^,]+)/g)].map(([, name = '']) => name.replace('*', 'any'));
}
