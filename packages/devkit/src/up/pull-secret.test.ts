import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createHash } from 'node:crypto';
import { listen } from '@ballast/framework';
import { keychainOf, parseReference } from '@ballast/oci';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PullLogin } from './pull-secret.ts';

const LOGIN = { username: 'robot', password: 'a:ü' };

/** Has any image. Those whose name has `private` need the login. */
async function registry() {
  const config = { mediaType: '', digest: `sha256:${createHash('sha256').update('{}').digest('hex')}`, size: 2 };
  const server = createServer(({ url, headers }, response) => {
    if (url.includes('private') && headers.authorization !== `Basic ${Buffer.from('robot:a:ü').toString('base64')}`)
      response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    else response.end(url.includes('/blobs/') ? '{}' : JSON.stringify({ config, layers: [] }));
  });
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${await listen(server, { host: '127.0.0.1', port: 0 })}`;
}

/** Makes it the user's Docker configuration too. */
async function configWith(auths) {
  const folder = await mkdtemp(join(tmpdir(), 'pull-secret-'));
  await writeFile(join(folder, 'config.json'), JSON.stringify({ auths }));
  vi.stubEnv('DOCKER_CONFIG', folder);
  onTestFinished(() => vi.unstubAllEnvs() && rm(folder, { recursive: true }));
  return join(folder, 'config.json');
}

test('the login is needed only if an image is private', async () => {
  const host = await registry();
  await configWith({ [host]: LOGIN });
  const login = await PullLogin.find(`${host}/team`, undefined);
  expect(await login.isNeededFor([`${host}/team/open`])).toBe(false);
  expect(await login.isNeededFor([`${host}/team/open`, `${host}/team/private`])).toBe(true);
});

test('the Secret holds that one login, for that one prefix', async () => {
  await configWith({ 'quay.example': LOGIN, 'other.example': { username: 'me', password: 'mine' } });
  const keychain = keychainOf([(await PullLogin.find('quay.example/team', undefined)).secretIn('olm')]);
  const images = ['quay.example/team/olm', 'quay.example/else/olm', 'other.example/team/olm'];
  expect(images.map((image) => keychain(parseReference(image)))).toEqual([LOGIN, undefined, undefined]);
});

test.each([
  [{ ...LOGIN, password: 'wrong' }, /Cannot pull .* with the login in .*answered 401.*--pull-secret FILE/],
  [{ identitytoken: 'token' }, /an identity token.*--no-pull-secret/],
])('the login %j, with which no pod would start, is refused', async (entry, message) => {
  const host = await registry();
  const login = await PullLogin.find(host, await configWith({ [host]: entry }));
  await expect(login.isNeededFor([`${host}/private`])).rejects.toThrow(message);
});

test('a file that is named must have the login, and the user need have none', async () => {
  const file = await configWith({});
  expect(await PullLogin.find('quay.example/team', undefined)).toBeUndefined();
  await expect(PullLogin.find('quay.example/team', file)).rejects.toThrow('has no login for quay.example/team');
  await expect(PullLogin.find('quay.example/team', `${file}.bak`)).rejects.toThrow('no such file');
});
