import {
  type ChildOptions,
  type Client,
  type Draft,
  type Kind,
  type KubeObject,
  OwnershipError,
  type ReconcileContext,
} from '@ballast/framework';
import { Deployment, Service } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { ORIGINAL_MANAGERS } from '../../model/names.ts';
import { type Membership, scopedUser } from '../../model/membership.ts';
import { isOlmManaged } from '../../model/ownership.ts';
import { isHandedOver, adoptionConflict } from '../../model/adoption.ts';

export type Context = ReconcileContext<ClusterServiceVersion>;

/** One CSV that has passed its group's gates, and the means to write for it. */
export interface Installation {
  csv: ClusterServiceVersion;
  membership: Membership;
  context: Context;
  /** With the rights of the group's scoped account, if it has one. */
  writer: Client;
  /** Applies with those rights too. Owner labels tie the object to the CSV, and fields of the original become ours. */
  put: <T extends KubeObject, D extends Draft>(
    kind: Kind<T, D>,
    draft: NoInfer<D>,
    options?: ChildOptions,
  ) => Promise<T>;
}

export function installationOf(csv: ClusterServiceVersion, membership: Membership, context: Context): Installation {
  const impersonate = scopedUser(membership);
  const { cache, client } = context;
  // It throws, since the framework would take whatever OLM has once written to, for any CSV.
  const adopt = (live: KubeObject): true => {
    const conflict = adoptionConflict(live, csv, cache);
    if (conflict) throw new OwnershipError('ResourceExists', conflict);
    return true;
  };
  const put: Installation['put'] = async (kind, draft, options) => {
    const hasSpec = kind.kind === Deployment.kind || kind.kind === Service.kind;
    const live = cache.peek(kind, draft.metadata) ?? (hasSpec ? await client.get(kind, draft.metadata) : undefined);
    if (live) adopt(live);
    // Merged, a user's containers or selector would stay beside the operator's.
    const exact = live && hasSpec && isHandedOver(live, csv) && !isOlmManaged(live) ? ['spec'] : undefined;
    const defaults = { owned: false, impersonate, adopt, exact, takeOverFrom: ORIGINAL_MANAGERS };
    return context.apply(kind, draft, { ...defaults, ...options });
  };
  return { csv, membership, context, writer: client.scoped({ impersonate }), put };
}
