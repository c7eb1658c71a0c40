import type { Kind, ReconcileContext } from '@ballast/framework';
import type { ConfigMap, Secret } from '@ballast/framework/kinds';
import type { OpenSearchCluster } from '../api/cluster.ts';
import type { OpenSearchClient } from '../client/client.ts';
import type { Observation } from '../client/observe.ts';
import type { Problem } from '../model/effective-spec.ts';
import type { Identity } from '../model/identity.ts';
import type { Live } from '../model/live.ts';
import type { EffectiveSpec } from '../model/spec.ts';

export type Context = ReconcileContext<OpenSearchCluster>;

/** A reason and a message for a condition. */
export interface ConditionReason {
  reason: string;
  message: string;
}

/** Reads users' objects in the cluster's namespace. */
export interface InputReader {
  secret: (name: string) => Promise<Secret | undefined>;
  configMap: (name: string) => Promise<ConfigMap | undefined>;
}

/** What the small reconcilers of one pass share. */
export interface ClusterContext extends Context, InputReader {
  /** Of the resource's own group. */
  kind: Kind<OpenSearchCluster>;
  resource: OpenSearchCluster;
  /** The effective spec. */
  cluster: EffectiveSpec;
  /** Where the spec differs from that, in ways that are refused. */
  problems: Problem[];
  /** What is recorded of the cluster on the volumes. It is read only while status does not have a UUID, or no pool runs. */
  identity: Identity | undefined;
  live: Live;
  /** With the administrator's certificate, if there is security. */
  opensearch: OpenSearchClient;
  /** `undefined` when OpenSearch does not answer, or has no elected manager. */
  observation: Observation | undefined;
  /** What to tell users while there is no observation. */
  silence: string;
}

/** Reads a Secret that the spec names. */
export async function requireSecret(
  reader: InputReader,
  name: string,
  field: string,
  keys: readonly string[] = [],
): Promise<Secret> {
  const secret = await reader.secret(name);
  if (!secret) throw new Error(`${field}: Secret ${name} does not exist. Create it.`);
  const missing = keys.filter((key) => !secret.data?.[key]);
  if (missing.length > 0) throw new Error(`${field}: Secret ${name} lacks ${missing.join(' and ')}. Add that.`);
  return secret;
}
