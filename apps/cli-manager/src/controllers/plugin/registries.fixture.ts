// Debian's registry, with TLS and each of its two kinds of login, over the storage of the cluster's open one.
import { randomUUID, sign, X509Certificate } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { listen } from '@ballast/framework';
import { createAuthority, issueCertificate } from '@ballast/framework/pki';
import { freePort, registryProgram, Supervisor } from '@ballast/testkit';
import { expect, onTestFinished } from 'vitest';

/** `reader:secret`. */
const HTPASSWD = 'reader:$2b$04$4.AeU3p0mzrKAUflnkKJvu4SI9ah.4lb6VAE.NsyrtClZrqaioxfy\n';

async function listening(server) {
  onTestFinished(() => server.close().closeAllConnections());
  return listen(server, { host: '127.0.0.1', port: 0 });
}

function tokenServer(signer) {
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  return createServer(({ url, headers }, response) => {
    if (headers.authorization !== `Basic ${btoa('reader:secret')}`) return response.writeHead(401).end();
    const [type, name] = new URL(url, 'http://host').searchParams.get('scope').split(':');
    const now = Math.floor(Date.now() / 1000);
    const claims = {
      iss: 'test',
      aud: 'registry',
      sub: 'reader',
      nbf: now - 5,
      exp: now + 60,
      access: [{ type, name, actions: ['pull'] }],
    };
    const signed = `${encode({ typ: 'JWT', alg: 'RS256', x5c: [new X509Certificate(signer.cert).raw.toString('base64')] })}.${encode(claims)}`;
    response.end(
      JSON.stringify({ token: `${signed}.${sign('sha256', Buffer.from(signed), signer.key).toString('base64url')}` }),
    );
  });
}

/** `login` is `htpasswd` or `token`. It lasts for one test. */
export async function privateRegistry(cluster, login) {
  const folder = join(cluster.started.folder, randomUUID());
  const file = async (name, content) => {
    await writeFile(join(folder, name), content);
    return join(folder, name);
  };
  await mkdir(folder);
  const authority = await createAuthority({ commonName: `registry-${login}` });
  const pair = await issueCertificate(authority, {
    commonName: 'registry',
    hosts: ['127.0.0.1', 'registry.localhost'],
  });
  const port = await freePort();
  const auth =
    login === 'htpasswd'
      ? { realm: 'test', path: await file('htpasswd', HTPASSWD) }
      : {
          realm: `http://127.0.0.1:${await listening(tokenServer(pair))}/token`,
          service: 'registry',
          issuer: 'test',
          rootcertbundle: await file('ca.crt', authority.cert),
        };
  const config = {
    version: '0.1',
    storage: { filesystem: { rootdirectory: join(cluster.started.folder, 'registry') } },
    http: {
      addr: `127.0.0.1:${port}`,
      tls: { certificate: await file('tls.crt', pair.cert), key: await file('tls.key', pair.key) },
    },
    auth: { [login]: auth },
  };
  const supervisor = new Supervisor(folder);
  onTestFinished(() => supervisor.stop());
  supervisor.start('registry', [await registryProgram(), 'serve', await file('config.json', JSON.stringify(config))]);
  // It answers plain HTTP with a refusal.
  await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}/`)).status).toBe(400);
  return { port, host: `127.0.0.1:${port}`, ca: authority.cert };
}
