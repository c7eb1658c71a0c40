// Our certificates as others verify them, and others' authorities as we use them.
import { X509Certificate } from 'node:crypto';
import { createServer } from 'node:https';
import { listen } from '@ballast/framework';
import { createAuthority, dataOf, issueCertificate, issuersOf, isUsable, pairIn } from '@ballast/framework/pki';
import { pullImage } from '@ballast/oci';
import { foreignAuthority, openssl } from '@ballast/testkit';
import { expect, onTestFinished, test } from 'vitest';

const request = { commonName: 'node', hosts: ['node.test'] };
const verify = async (ca, { cert }) =>
  (await openssl({ ca, cert }, 'verify', '-x509_strict', '-partial_chain', '-CAfile', 'ca', 'cert')).output.trim();

test('a strict verifier accepts a certificate under our own authority', async () => {
  const authority = await createAuthority({ commonName: 'Zürich_CA', organizations: ['日本'] });
  expect(await verify(authority.cert, await issueCertificate(authority, request))).toBe('cert: OK');
});

test.each([
  ['UTF8String', '/O=Zürich AG/CN=証明 𝄞', {}],
  ['T61String', '/O=Zürich AG/CN=ca', { mask: 'nombstr' }],
  ['BMPString', '/O=Łódź/CN=ca', { mask: 'pkix' }],
  ['IA5String', '/DC=example/emailAddress=ca@example.test/CN=ca', {}],
  ['two values in one part', '/O=a+OU=b/CN=ca', {}],
  ['a key identifier of its own choice', '/CN=ca', { keyId: '01:02:03' }],
])('a strict verifier accepts a certificate under an authority with %s', async (_, subject, options) => {
  const authority = await foreignAuthority(subject, options);
  const leaf = await issueCertificate(authority, request);
  expect(await verify(authority.cert, leaf)).toBe('cert: OK');
  expect(isUsable(leaf, authority.cert, request.hosts)).toBe(true);
});

test('a subject keeps its characters, in a string type that may hold them', async () => {
  const { cert } = await createAuthority({ commonName: 'a_b@c', unit: 'plain', organizations: ['Zürich 日本'] });
  expect(new X509Certificate(cert).subject).toBe('O=Zürich 日本\nOU=plain\nCN=a_b@c');
  const { output } = await openssl({ cert }, 'x509', '-in', 'cert', '-noout', '-subject', '-nameopt', 'show_type');
  expect(output.match(/\w+STRING/g)).toEqual(['UTF8STRING', 'PRINTABLESTRING', 'UTF8STRING']);
});

test('an intermediate is trusted by itself, or through the chain that comes with a certificate', async () => {
  const root = await foreignAuthority('/CN=root');
  const [issuing, sibling] = await Promise.all(
    ['/CN=a', '/CN=b'].map((name) => foreignAuthority(name, { parent: root })),
  );
  const leaf = await issueCertificate(issuing, request);
  const chained = { ...leaf, cert: leaf.cert + issuing.cert + root.cert };
  expect(await verify(issuing.cert, leaf)).toBe('cert: OK');
  expect([isUsable(leaf, issuing.cert), isUsable(chained, root.cert)]).toEqual([true, true]);
  expect([isUsable(leaf, root.cert), isUsable(chained, sibling.cert)]).toEqual([false, false]);
  const underLeaf = await issueCertificate(leaf, { commonName: 'other' });
  expect(isUsable({ ...underLeaf, cert: underLeaf.cert + leaf.cert }, issuing.cert)).toBe(false);
});

test('a registry under an intermediate is trusted by that alone', async () => {
  const issuing = await foreignAuthority('/CN=issuing', { parent: await foreignAuthority('/CN=root') });
  const pair = await issueCertificate(issuing, { commonName: 'registry', hosts: ['127.0.0.1'] });
  const server = createServer(pair, (_, response) => response.writeHead(404).end());
  onTestFinished(() => server.close().closeAllConnections());
  const image = `127.0.0.1:${await listen(server, { host: '127.0.0.1', port: 0 })}/tool`;
  await expect(pullImage(image, { ca: issuing.cert })).rejects.toThrow('answered 404');
  await expect(pullImage(image)).rejects.toThrow('certificate');
});

test('a certificate that names another issuer is not usable, whoever signed it', async () => {
  const authority = await foreignAuthority('/O=Zürich AG');
  const { output: cert } = await openssl(
    { key: authority.key },
    ...'req -x509 -key key -utf8 -subj /O=ZÃ¼rich'.split(' '),
  );
  const leaf = await issueCertificate({ cert, key: authority.key }, request);
  expect([isUsable(leaf, authority.cert), issuersOf(leaf.cert, authority.cert)]).toEqual([false, '']);
});

test('a stored certificate with no Authority Key Identifier stays in use', async () => {
  const authority = await createAuthority({ commonName: 'ca' });
  const files = {
    ca: authority.cert + authority.key,
    key: '',
    config: '[req]\nx509_extensions=e\n[e]\nauthorityKeyIdentifier=none',
  };
  const command = 'req -x509 -config config -CA ca -CAkey ca -newkey rsa:2048 -nodes -keyout key -subj /CN=old';
  const { output: cert, key } = await openssl(files, ...command.split(' '));
  expect((await openssl({ cert }, 'x509', '-in', 'cert', '-text')).output).not.toContain('Authority Key');
  expect(isUsable({ cert, key }, authority.cert)).toBe(true);
});

test('the notes that tools write above a certificate survive a Secret', () => {
  const pair = { cert: 'subject=O=Łódź, L=Zürich\n', key: 'key' };
  expect(pairIn(dataOf(pair))).toEqual(pair);
});
