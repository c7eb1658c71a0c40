import type { Controller, Right } from '../controller/controller.ts';
import { isSameKind, type Kind } from '../core/api/kind.ts';
import { Event, Lease, Pod, type PolicyRule } from '../core/api/kinds.ts';
import { isResource } from '../core/schema/resource.ts';
import type { Operator } from './operator.ts';

/** An RBAC verb. */
type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'escalate' | 'bind' | 'impersonate';

interface AllowOptions {
  subresource?: string;
  /** Only objects of these names. RBAC cannot limit `create` or an unfiltered `list` in this way. */
  names?: string[];
  /** Default: whether the kind is cluster-scoped. */
  clusterWide?: boolean;
}

/** An operator's rules, by where they must be granted. */
export interface Rules {
  /** In each namespace that it watches. */
  watched: PolicyRule[];
  /** Across the cluster. */
  cluster: PolicyRule[];
  /** Across the cluster, unless it is installed for a list of namespaces. See `ifAllowed`. */
  optional: PolicyRule[];
  /** In the namespace where it runs. */
  own: PolicyRule[];
}

const READ: Verb[] = ['get', 'list', 'watch'];

/** The calls whose names are not RBAC verbs, and what each needs. */
const CALLS: Record<'deleteAll' | 'evict' | 'exec', { verbs: Verb[]; subresource?: string }> = {
  deleteAll: { verbs: ['list', 'delete'] },
  evict: { verbs: ['create'], subresource: 'eviction' },
  // A WebSocket opens with a GET, and later servers ask for `create` as well.
  exec: { verbs: ['get', 'create'], subresource: 'exec' },
};

/**
 * An RBAC rule for calls through `client`: a list of verbs, or the name of one call, as in `allow(Pod, 'exec')`. It
 * holds in the watched namespaces, unless the kind is cluster-scoped.
 */
export function allow(kind: Kind, what: readonly Verb[] | keyof typeof CALLS, options: AllowOptions = {}): Right {
  if (typeof what === 'string' && !Object.hasOwn(CALLS, what))
    throw new TypeError(`allow(${kind.kind}, '${what}') names no call. Put verbs in a list: ['${what}'].`);
  const needs = typeof what === 'string' ? CALLS[what] : { verbs: what, subresource: undefined };
  if (needs.subresource && !isSameKind(kind, Pod))
    throw new TypeError(`allow(${kind.kind}, '${String(what)}') names a call that only Pod has`);
  const { subresource = needs.subresource, names, clusterWide = !kind.namespaced } = options;
  const resources = [subresource ? `${kind.plural}/${subresource}` : kind.plural];
  return { rule: { apiGroups: [kind.group], resources, resourceNames: names, verbs: [...needs.verbs] }, clusterWide };
}

/** The RBAC that follows from an operator's controllers, tasks, webhooks and lease, in a fixed order. */
export function rulesOf({ controllers, tasks, webhooks, leaseName }: Operator): Rules {
  const rights = [...controllers.flatMap(rightsOf), ...[...tasks, webhooks].flatMap((part) => part?.rights ?? [])];
  const lease = [allow(Lease, ['create']), allow(Lease, ['get', 'update'], { names: [leaseName] })];
  const optional = controllers.flatMap(({ cached }) => cached).filter(({ kind }) => kind.ifAllowed);
  return {
    watched: merge(rights.filter((right) => !right.clusterWide)),
    cluster: merge(rights.filter((right) => right.clusterWide)),
    optional: merge(optional.map(({ kind }) => allow(kind, READ))),
    own: merge(lease),
  };
}

function rightsOf({ kind, owns, cached, rights, hasFinalizer, writesStatus }: Controller): Right[] {
  const hasStatus = !isResource(kind) || kind.definition.status;
  return [
    allow(kind, hasFinalizer ? [...READ, 'patch'] : READ),
    ...(hasStatus && writesStatus ? [allow(kind, ['patch'], { subresource: 'status' })] : []),
    // Where owner references are policed, as on OpenShift, `blockOwnerDeletion` needs this.
    ...(owns.length > 0 ? [allow(kind, ['update'], { subresource: 'finalizers' })] : []),
    ...owns.map((owned) => allow(owned, [...READ, 'create', 'patch', 'delete'])),
    ...cached.filter((source) => !source.kind.ifAllowed).map((source) => allow(source.kind, READ)),
    // Events about a cluster-scoped object go to the namespace `default`.
    allow(Event, ['create', 'patch'], { clusterWide: !kind.namespaced }),
    ...rights,
  ];
}

/** One rule for each resource, in a fixed order, so that generated files change only when the rights do. */
function merge(rights: readonly Right[]): PolicyRule[] {
  const rules = new Map<string, PolicyRule>();
  for (const { rule } of rights) {
    const id = [rule.apiGroups, rule.resources, rule.resourceNames, rule.nonResourceURLs].join(' ');
    rules.set(id, { ...rule, verbs: [...new Set([...(rules.get(id)?.verbs ?? []), ...rule.verbs])].sort() });
  }
  return [...rules].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, rule]) => rule);
}
