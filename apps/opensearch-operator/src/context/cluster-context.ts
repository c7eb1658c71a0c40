import type { Kind, ReconcileContext } from '@ballast/framework';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { OpenSearchClient } from '../client/client.ts';
import type { Observation } from '../client/observe.ts';
import type { Problem } from '../model/effective-spec.ts';
import type { Identity } from '../model/identity.ts';
import type { Live } from '../model/live.ts';
import type { EffectiveSpec } from '../model/spec.ts';
import type { InputReader } from './inputs.ts';

export type Context = ReconcileContext<OpenSearchCluster>;

/** A reason and a message for a condition. */
export interface ConditionReason {
  reason: string;
  message: string;
}

/** What every step of one reconcile is given: the framework's context, and one reading of the cluster. */
export interface ClusterContext extends Context, InputReader {
  /** Of the resource's own group. */
  kind: Kind<OpenSearchCluster>;
  resource: OpenSearchCluster;
  cluster: EffectiveSpec;
  /** The edits that `cluster` leaves out, since the running cluster cannot take them. */
  problems: Problem[];
  /** What is recorded of the cluster on the volumes. It is read only while status does not have a UUID, or no pool runs. */
  identity: Identity | undefined;
  live: Live;
  opensearch: OpenSearchClient;
  /** For the security API, which refuses the lesser certificate that users may give for `opensearch`. */
  connectAsAdmin: () => Promise<OpenSearchClient>;
  /** `undefined` when OpenSearch does not answer, or has no elected manager. */
  observation: Observation | undefined;
  /** What to tell users while there is no observation. */
  unreachableMessage: string;
  /** The nodes report another UUID than the recorded one. They hold someone else's data or none, so nothing is changed. */
  isOtherCluster: boolean;
}
