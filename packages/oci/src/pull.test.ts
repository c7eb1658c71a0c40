import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { pullImage, pullImageIfChanged } from './pull.ts';
import { imageOf, serve } from './registry.fixture.ts';

const keychain = () => ({ username: 'me', password: 'secret' });
const BASIC = `Basic ${btoa('me:secret')}`;

const guarded =
  (expected, challenge, handle = imageOf()) =>
  (request, response) => {
    if (request.headers.authorization === expected) handle(request, response);
    else response.writeHead(401, { 'www-authenticate': challenge }).end('{"errors":[{"message":"who are you"}]}');
  };
const redirectTo = (origin) => (request, response) => response.writeHead(307, { location: origin + request.url }).end();

test('logs in with a password, and explains a refusal', async () => {
  const { image } = await serve(guarded(BASIC, 'Basic realm="x"'));
  await expect(pullImage(image, { keychain })).resolves.toMatchObject({ layers: [] });
  await expect(pullImage(image)).rejects.toThrow('answered 401: who are you. Check the name');
});

test.each(['token', 'access_token'])('trades the password for a %s, once', async (field) => {
  const tokens = await serve((_, response) => response.end(JSON.stringify({ [field]: 'T' })));
  const { image } = await serve(guarded('Bearer T', `Bearer realm="${tokens.origin}/t",service="s"`));
  await pullImage(image, { keychain });
  expect(tokens.requests).toMatchObject([{ url: '/t?service=s&scope=repository%3Atool%3Apull', authorization: BASIC }]);
});

test('trades an identity token in a form, which follows no redirect to another origin', async () => {
  const identity = () => ({ username: '<token>', password: 'a&b' });
  let form;
  const tokens = await serve(async (request, response) => {
    form = Object.fromEntries(new URLSearchParams(await text(request)));
    response.end('{"access_token":"T"}');
  });
  const registryOf = async ({ origin }) =>
    (await serve(guarded('Bearer T', `Bearer realm="${origin}/t",service="s"`))).image;
  await pullImage(await registryOf(tokens), { keychain: identity });
  expect(form).toMatchObject({ grant_type: 'refresh_token', refresh_token: 'a&b', service: 's' });
  const moved = await registryOf(await serve(redirectTo(tokens.origin)));
  await expect(pullImage(moved, { keychain: identity })).rejects.toThrow('redirected a login elsewhere');
  expect(tokens.requests).toHaveLength(1);
});

test.each(['SECRET', '{}'])('reports the token reply %s without quoting it', async (reply) => {
  const tokens = await serve((_, response) => response.end(reply));
  const { image } = await serve(guarded('Bearer T', `Bearer realm="${tokens.origin}"`));
  await expect(pullImage(image)).rejects.toThrow(/^127[\d.:]+ gave no token$/);
});

test('credentials do not follow a redirect to another origin', async () => {
  const storage = await serve(imageOf());
  const { image } = await serve(guarded(BASIC, 'Basic', redirectTo(storage.origin)));
  await pullImage(image, { keychain });
  expect(storage.requests.map(({ authorization }) => authorization)).toEqual([undefined, undefined]);
});

test('the target of a redirect cannot ask for the login', async () => {
  const tokens = await serve((_, response) => response.end('{"token":"T"}'));
  const storage = await serve(guarded('Bearer T', `Bearer realm="${tokens.origin}"`));
  const { image } = await serve(redirectTo(storage.origin));
  await expect(pullImage(image, { keychain })).rejects.toThrow('answered 401');
  expect(tokens.requests).toEqual([]);
});

test('tries again after a transient failure', async () => {
  let calls = 0;
  const { image } = await serve((request, response) =>
    calls++ === 0 ? response.writeHead(503).end() : imageOf()(request, response),
  );
  await expect(pullImage(image)).resolves.toMatchObject({ layers: [] });
});

const child = { mediaType: '', digest: `sha256:${'0'.repeat(64)}`, size: 1 };
const replying = (body) => (_, response) => response.end(body);

test.each([
  ['endless redirects', redirectTo(''), 'redirected more than 5 times'],
  ['a web page', replying('<html>'), 'neither the OCI nor the Docker'],
  ['a huge manifest', replying(Buffer.alloc(5 * 2 ** 20)), 'larger than the limit'],
  [
    'an index without the platform',
    replying(JSON.stringify({ manifests: [{ ...child, platform: { os: 'plan9', architecture: 'arm' } }] })),
    'it has plan9/arm',
  ],
])('refuses %s', async (_, handle, message) => {
  await expect(pullImage((await serve(handle)).image)).rejects.toThrow(message);
});

test('refuses a manifest with the wrong digest', async () => {
  const { image } = await serve(imageOf());
  await expect(pullImage(`${image}@${child.digest}`)).rejects.toThrow('arrived with digest');
});

test.each([
  ['tells the digest', (digest) => [200, { 'docker-content-digest': digest }], ['HEAD']],
  ['leaves the digest out, as ECR Public has', () => [200], ['HEAD', 'GET']],
  ['has no HEAD', () => [405], ['HEAD', 'GET']],
])('an image is found unchanged on a registry that %s', async (_, head, methods) => {
  const { image, requests } = await serve((request, response) =>
    request.method === 'HEAD' ? response.writeHead(...head(digest)).end() : imageOf()(request, response),
  );
  const { digest } = await pullImage(image);
  requests.length = 0;
  expect(await pullImageIfChanged(image, { digest })).toEqual({ digest });
  expect(requests.map(({ method }) => method)).toEqual(methods);
  expect(await pullImageIfChanged(image, child)).toMatchObject({ digest });
});

test('a known digest is no substitute for the login', async () => {
  const { image } = await serve(guarded(BASIC, 'Basic realm="x"'));
  const { digest } = await pullImage(image, { keychain });
  await expect(pullImageIfChanged(`${image}@${digest}`, { digest })).rejects.toThrow('answered 401: who are you');
});
