import { createPrivateKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { createAuthority, issueCertificate } from './issue.ts';

test('an issued certificate verifies against its authority, for its hosts only', async () => {
  const authority = await createAuthority({ commonName: 'ca' });
  const leaf = await issueCertificate(authority, {
    commonName: 'api',
    organizations: ['team'],
    hosts: ['api.test', '127.0.0.1'],
  });
  const [issuer, certificate] = [new X509Certificate(authority.cert), new X509Certificate(leaf.cert)];

  expect(certificate.verify(issuer.publicKey)).toBe(true);
  expect(certificate.checkPrivateKey(createPrivateKey(leaf.key))).toBe(true);
  expect([issuer.ca, certificate.ca]).toEqual([true, false]);
  expect(certificate.subject).toBe('O=team\nCN=api');
  expect(certificate.subjectAltName).toBe('DNS:api.test, IP Address:127.0.0.1');
});
