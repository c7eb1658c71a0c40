import type { ChildOptions, Client, Draft, Kind, KubeObject, ReconcileContext } from '@ballast/framework';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { ORIGINAL_MANAGERS } from '../names.ts';
import { type Membership, scopedUser } from '../operator-group/membership.ts';
import { isMadeForCsvIn } from './ownership.ts';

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
  const adopt = (live: KubeObject): boolean => isMadeForCsvIn(csv.metadata.namespace, live);
  return {
    csv,
    membership,
    context,
    writer: context.client.scoped({ impersonate }),
    put: (kind, draft, options) =>
      context.apply(kind, draft, { owned: false, impersonate, adopt, takeOverFrom: ORIGINAL_MANAGERS, ...options }),
  };
}
