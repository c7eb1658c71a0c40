import { pause } from '@ballast/framework';
import { MAX_REDIRECTS, NO_WAIT } from '../../api/names.ts';
import type { PublishedArchive } from '../../api/plugin.ts';
import { type RequestContext, redirect, refuse } from './context.ts';
import { type ByteRange, sendFile } from './send-file.ts';

/** How long a replica waits for a change that another may have seen first. */
const SKEW_MS = 250;
const BUILD_WAIT_MS = 30_000;

export async function download(context: RequestContext): Promise<void> {
  const { response, query } = context;
  const [name, platform] = [query.get('name'), query.get('platform')];
  if (!name || !platform || Buffer.byteLength(name) > 100 || Buffer.byteLength(platform) > 20) {
    refuse(response, 400, 'Ask with name=PLUGIN and platform=OS_ARCH');
    return;
  }
  const archive = await awaitArchive(name, platform.replace('_', '/'), context);
  if (archive && context.archives.has(archive.sha256)) return send(name, archive, context);
  // A replica that lacks an archive redirects to itself: the client's next connection may reach one that has it.
  const redirects = Number(query.get('retry') ?? 0);
  const mayExist = archive ?? (query.has('sha256') && context.index.publication(name));
  if (mayExist && redirects >= 0 && redirects < MAX_REDIRECTS) {
    query.set('retry', String(redirects + 1));
    redirect(response.setHeader('connection', 'close'), 307, '', query);
  } else if (archive) {
    response.setHeader('retry-after', 30);
    refuse(response, 503, `The archive cannot be built now. See the status of Plugin ${name}.`);
  } else refuse(response, 404, 'No such archive. Run: kubectl krew update');
}

async function awaitArchive(
  name: string,
  platform: string,
  { index, archives, isBuilding, query, request, response }: RequestContext,
): Promise<PublishedArchive | undefined> {
  const [sha256, began] = [query.get('sha256') ?? undefined, performance.now()];
  for (;;) {
    const archive = index.archive(name, platform, sha256);
    const timeoutMs = archive && isBuilding(name) && request.headers.prefer !== NO_WAIT ? BUILD_WAIT_MS : SKEW_MS;
    const isSettled = archive ? archives.has(archive.sha256) : !sha256;
    if (isSettled || response.destroyed || performance.now() - began > timeoutMs) return archive;
    await pause(25);
  }
}

async function send(
  name: string,
  { platform, sha256, size }: PublishedArchive,
  { request, response, archives }: RequestContext,
): Promise<void> {
  const { headers, method } = request;
  const etag = `"${sha256}"`;
  response.setHeader('etag', etag).setHeader('accept-ranges', 'bytes').setHeader('cache-control', 'no-cache');
  if (headers['if-none-match'] === '*' || headers['if-none-match']?.includes(etag)) {
    response.writeHead(304).end();
    return;
  }
  const range = method === 'GET' && (headers['if-range'] ?? etag) === etag ? rangeOf(headers.range, size) : undefined;
  if (range && range.start > range.end) {
    refuse(response.setHeader('content-range', `bytes */${size}`), 416, `The archive has ${size} bytes`);
    return;
  }
  const { start, end } = range ?? { start: 0, end: size - 1 };
  // The name and the platform have passed validation, so they are safe in a header.
  response.writeHead(range ? 206 : 200, {
    'content-type': 'application/octet-stream',
    'content-length': end + 1 - start,
    'content-disposition': `attachment; filename=${name}_${platform.replace('/', '_')}.tar.gz`,
    'content-transfer-encoding': 'binary',
    ...(range && { 'content-range': `bytes ${start}-${end}/${size}` }),
  });
  if (method === 'HEAD') response.end();
  else await sendFile(archives.pathOf(sha256), { start, end }, response);
}

/** One range, which is empty if it cannot be met. Several, or a malformed one, are ignored, as RFC 9110 allows. */
function rangeOf(header: string | undefined, size: number): ByteRange | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/i.exec(header ?? '') ?? [];
  if (!first) return last ? { start: Math.max(0, size - Number(last)), end: size - 1 } : undefined;
  if (last && Number(last) < Number(first)) return undefined;
  return { start: Number(first), end: Math.min(size - 1, last ? Number(last) : Infinity) };
}
