import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { createLayer } from './layer.ts';
import { pullImage } from './pull.ts';
import { pushImage } from './push.ts';
import { imageOf, serve } from './registry.fixture.ts';

const layers = [await createLayer([{ path: 'a', content: 'a' }])];

/** A registry whose token lists the scopes that were asked for. Like Quay, it has no `tool` until one asks to push. */
async function tokenRegistry({ mount = 201 } = {}) {
  const seen = { uploads: 0, agents: new Set() };
  let exists = false;
  const { image, origin } = await serve((request, response) => {
    const { method, headers } = request.resume();
    const { pathname, searchParams } = new URL(request.url, origin);
    seen.agents.add(headers['user-agent']);
    if (pathname.startsWith('/v2/tool-base/')) return imageOf(Buffer.from('base'))(request, response);
    if (pathname === '/token') {
      const token = searchParams.getAll('scope').join(' ');
      exists ||= token.includes('repository:tool:pull,push');
      return response.end(JSON.stringify({ token: exists ? token : 'nothing' }));
    }
    const scope = `repository:tool:${method === 'HEAD' ? 'pull' : 'pull,push'}`;
    const isMount = searchParams.has('mount');
    const needs = [scope, ...(isMount ? ['repository:tool-base:pull'] : [])];
    if (!needs.every((one) => headers.authorization?.includes(one)))
      return response.writeHead(401, { 'www-authenticate': `Bearer realm="${origin}/token",scope="${scope}"` }).end();
    if (searchParams.has('digest')) seen.uploads++;
    response.writeHead(isMount ? mount : { HEAD: 404, POST: 202, PUT: 201 }[method], { location: '1' }).end();
  });
  return { image, seen };
}

test('pushes to a repository that does not exist yet, and names itself in every request', async () => {
  const { image, seen } = await tokenRegistry();
  await pushImage(image, { layers });
  expect(seen).toEqual({ uploads: 2, agents: new Set(['ballast']) });
});

test.each([
  [201, 2],
  [202, 3],
  [401, 3],
  [403, 3],
  [404, 3],
])("when mounting a base's layer gets %i, %i blobs are uploaded", async (mount, uploads) => {
  const { image, seen } = await tokenRegistry({ mount });
  await pushImage(image, { base: await pullImage(`${image}-base`), layers });
  expect(seen.uploads).toBe(uploads);
});

test("a refused push gives the registry's reason, which the reply to a HEAD cannot hold", async () => {
  const { image } = await serve((_, response) => response.writeHead(403).end('{"errors":[{"message":"read only"}]}'));
  await expect(pushImage(image, { layers })).rejects.toThrow('answered 403: read only');
});

test('the history has an entry for each layer, as Quay requires', async () => {
  const uploads = [];
  const { image } = await serve(async (request, response) => {
    if (request.url.includes('digest=')) uploads.push(await buffer(request));
    response.writeHead({ HEAD: 404, POST: 202, PUT: 201 }[request.method], { location: '1' }).end();
  });
  const base = await pullImage((await serve(imageOf(Buffer.from('base')))).image);
  await pushImage(image, { base, layers });
  const { history, rootfs } = JSON.parse(uploads.at(-1));
  expect([history.map(({ created_by }) => created_by), rootfs.diff_ids.length]).toEqual([['base image', 'ballast'], 2]);
});
