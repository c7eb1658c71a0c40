import { setImmediate } from 'node:timers/promises';
import { formatJson, matchesSelector } from '@ballast/framework';
import { ICON_TYPES } from '../packages/contract.ts';
import { catchUp, packagesIn } from '../packages/list.ts';
import {
  type CatalogPackage,
  iconOf,
  type PackageManifest,
  packageManifestOf,
  PACKAGES,
  PACKAGES_VERSION,
  SUBRESOURCES,
} from '../packages/manifests.ts';
import { StatusError } from '../packages/status-error.ts';
import type { ViewContext } from '../packages/view-context.ts';
import { viewOf } from '../packages/views.ts';
import type { Access } from './delegated-auth.ts';
import { parseSelector } from './selectors.ts';

interface Call {
  method: string | undefined;
  url: URL;
  accept: string;
  authorize: (access: Access) => Promise<void>;
}

interface Reply {
  contentType: string;
  body: Iterable<string | Buffer> | AsyncIterable<string | Buffer>;
}

const ROOT = `/apis/${PACKAGES_VERSION}`;
const RESOURCE = new RegExp(
  `^${RegExp.escape(ROOT)}(?:/namespaces/([^/]+))?/${PACKAGES.plural}(?:/([^/]+)(?:/(icon|details|preview))?)?/?$`,
);

const json = (value: unknown): Reply => ({ contentType: 'application/json', body: [formatJson(value)] });

export async function route({ method, url, accept, authorize }: Call, context: ViewContext): Promise<Reply> {
  const [isResource, namespace, name, subresource] = RESOURCE.exec(url.pathname) ?? [];
  if (method !== 'GET' || ['true', '1'].includes(url.searchParams.get('watch') ?? '')) {
    throw new StatusError(405, 'MethodNotAllowed', `${PACKAGES.plural} can only be got and listed`);
  }
  if (!isResource || (name && !namespace)) return json(discovery(url.pathname.replace(/\/$/, '')));
  await authorize({ verb: name ? 'get' : 'list', namespace, name, subresource });
  await catchUp(namespace, context.cache, context.store);
  const query = url.searchParams;
  if (namespace && (query.get('for') === 'console' || (subresource ?? 'icon') !== 'icon'))
    return json(await viewOf({ namespace, name: name && decodeURIComponent(name), subresource, query }, context));
  const items = packagesIn(namespace, context.cache, context.store);
  return manifestsIn(items, { namespace, name, subresource }, { url, accept });
}

function manifestsIn(
  items: readonly CatalogPackage[],
  { namespace, name, subresource }: Omit<Access, 'verb'>,
  { url, accept }: Pick<Call, 'url' | 'accept'>,
): Reply {
  const asTable = accept.includes('as=Table');
  if (!name) {
    const manifests = selected(items, namespace, url.searchParams);
    return { contentType: 'application/json', body: asTable ? table(manifests) : list(manifests) };
  }
  const item = items.find(({ owner }) => owner.name === name);
  const icon = item && subresource ? iconOf(item.owner) : undefined;
  if (!item || !namespace || (subresource && !icon))
    throw new StatusError(404, 'NotFound', `${PACKAGES.plural}.${PACKAGES.group} "${name}" not found`);
  if (icon)
    return {
      contentType: ICON_TYPES.test(icon.mediatype) ? icon.mediatype : 'application/octet-stream',
      body: [Buffer.from(icon.base64data, 'base64')],
    };
  const manifest = packageManifestOf(item, namespace);
  return asTable ? { contentType: 'application/json', body: table([manifest]) } : json(manifest);
}

function discovery(path: string): object {
  const version = { groupVersion: PACKAGES_VERSION, version: PACKAGES.version };
  const group = { name: PACKAGES.group, versions: [version], preferredVersion: version };
  const resource = {
    name: PACKAGES.plural,
    singularName: 'packagemanifest',
    namespaced: true,
    kind: PACKAGES.kind,
    verbs: ['get', 'list'],
  };
  const subresources = SUBRESOURCES.map((name) => ({ ...resource, name, singularName: '', verbs: ['get'] }));
  const resources = [resource, ...subresources];
  if (path === ROOT) return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: PACKAGES_VERSION, resources };
  if (path === `/apis/${PACKAGES.group}`) return { kind: 'APIGroup', apiVersion: 'v1', ...group };
  throw new StatusError(404, 'NotFound', 'the server could not find the requested resource');
}

/** Each is read from disk as it is sent, so a long list takes little memory and stalls nothing. */
function selected(
  items: readonly CatalogPackage[],
  namespace: string | undefined,
  query: URLSearchParams,
): AsyncIterable<PackageManifest> {
  const labels = parseSelector(query.get('labelSelector') ?? '');
  const fields = parseSelector(query.get('fieldSelector') ?? '');
  const unknown = fields.matchExpressions.find(({ key }) => key !== 'metadata.name' && key !== 'metadata.namespace');
  if (unknown) throw new StatusError(400, 'BadRequest', `field label not supported: ${unknown.key}`);
  async function* each(): AsyncGenerator<PackageManifest> {
    for (const item of items) {
      const home = namespace ?? item.source.metadata.namespace;
      if (!matchesSelector(fields, { 'metadata.name': item.owner.name, 'metadata.namespace': home })) continue;
      const manifest = packageManifestOf(item, home);
      if (matchesSelector(labels, manifest.metadata.labels)) yield manifest;
      await setImmediate();
    }
  }
  return each();
}

async function* streamJsonList<T>(
  head: object,
  field: string,
  items: AsyncIterable<T> | Iterable<T>,
  shape: (item: T) => object,
): AsyncGenerator<string> {
  yield `${formatJson(head).slice(0, -1)},"${field}":[`;
  let separator = '';
  for await (const item of items) {
    yield separator + formatJson(shape(item));
    separator = ',';
  }
  yield ']}';
}

function list(manifests: AsyncIterable<PackageManifest>): AsyncIterable<string> {
  const head = { apiVersion: PACKAGES_VERSION, kind: `${PACKAGES.kind}List`, metadata: {} };
  return streamJsonList(head, 'items', manifests, (manifest) => manifest);
}

function table(manifests: AsyncIterable<PackageManifest> | Iterable<PackageManifest>): AsyncIterable<string> {
  const apiVersion = 'meta.k8s.io/v1';
  const columnDefinitions = ['Name', 'Catalog', 'Age'].map((name) => ({
    name,
    type: 'string',
    format: name === 'Name' ? 'name' : '',
    description: name,
    priority: 0,
  }));
  const rowOf = ({ metadata, status }: PackageManifest): object => ({
    cells: [
      metadata.name,
      status.catalogSourceDisplayName || metadata.labels.catalog,
      ageOf(metadata.creationTimestamp),
    ],
    object: { apiVersion, kind: 'PartialObjectMetadata', metadata },
  });
  return streamJsonList({ apiVersion, kind: 'Table', metadata: {}, columnDefinitions }, 'rows', manifests, rowOf);
}

function ageOf(created = ''): string {
  const seconds = Math.max(0, (Date.now() - Date.parse(created)) / 1000);
  const units = Object.entries({ d: 86_400, h: 3600, m: 60 });
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}
