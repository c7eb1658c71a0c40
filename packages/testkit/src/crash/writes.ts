import { type Client, fieldsOf } from '@ballast/framework';

export type ApiRequest = Parameters<Client['request']>[0];
export type Intercept = (request: ApiRequest, send: (request: ApiRequest) => Promise<unknown>) => Promise<unknown>;

/** What a request would store, delete or read. */
export interface Target {
  verb: string;
  apiVersion: string;
  plural: string;
  namespace: string | undefined;
  /** `PREFIX*` where the server makes the name up, and `*` for a whole collection. */
  name: string;
  /** Whether it names a resource version, and so can meet a conflict. */
  isConditional: boolean;
}

const PATH =
  /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/(?!status$|finalize$)))?\/([^/]+)(?:\/([^/]+))?(?:\/(.+))?$/;
const VERBS = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };
const STORES_NOTHING = /^\/apis\/(authentication|authorization)\.k8s\.io\/|\/serviceaccounts\/[^/]+\/token$/;
/** An apply that must create carries this version. */
const NO_VERSION = '1';

const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

export const isRead = ({ verb }: Target): boolean => verb === 'read';

/** What a `get` or a `list` asks for. */
export function sourceOf(request: ApiRequest): Target | undefined {
  const target = request.method === 'GET' ? targetOf({ ...request, method: 'DELETE' }) : undefined;
  return target && { ...target, verb: 'read' };
}

/** Gives `undefined` for a read, a dry run, a review and an Event. */
export function targetOf({ method, path, query, body, contentType }: ApiRequest): Target | undefined {
  const [, core, grouped, namespace, plural, named, subresource] = PATH.exec(path) ?? [];
  const apiVersion = core ?? grouped;
  const { metadata, preconditions, dryRun = query?.dryRun } = fieldsOf(body);
  if (method === 'GET' || dryRun || !apiVersion || !plural) return undefined;
  if (plural === 'events' || STORES_NOTHING.test(path)) return undefined;
  const { name, generateName, resourceVersion } = fieldsOf(preconditions ?? metadata);
  const verb = contentType?.includes('apply-patch') ? 'apply' : VERBS[method];
  return {
    verb: subresource ? `${verb} the ${subresource} of` : verb,
    apiVersion,
    plural,
    namespace,
    name: named ? decodeURIComponent(named) : (textOf(name) ?? `${textOf(generateName) ?? ''}*`),
    isConditional: method !== 'POST' && Boolean(resourceVersion) && resourceVersion !== NO_VERSION,
  };
}
