import {
  type CacheReader,
  hasStatus,
  isList,
  isRecord,
  jsonHash,
  type KubeObject,
  metadataOnly,
  opaque,
  requiredInputsOf,
} from '@ballast/framework';
import { ConfigMap, Deployment, type DeploymentSpec, Secret } from '@ballast/framework/kinds';
import type { ClusterServiceVersion, RequirementStatus } from '@ballast/olm-api';
import type { Config } from '../../bundle/config.ts';
import { type DeploymentDraft, deploymentsOf, matchLiveTemplate } from '../../bundle/deployments.ts';
import { childrenOf, isOwnedBy } from '../../model/ownership.ts';
import type { Installation } from './installation.ts';

export interface Running {
  deployments: Deployment[];
  /** Whether this run has changed the spec of one that existed. */
  changed: boolean;
}

/** Applies a CSV's Deployments, and deletes those that it no longer lists. One whose selector changes is recreated. */
export async function runDeployments(
  installation: Installation,
  config: Config,
  caCerts: Map<string, string>,
): Promise<Running> {
  const {
    csv,
    context: { cache, client },
  } = installation;
  const running: Running = { deployments: [], changed: false };
  const existing = await existingDeployments(installation);
  const drafts = deploymentsOf(csv, config, caCerts, existing);
  for (const draft of drafts) {
    const live = existing.get(draft.metadata.name);
    const applied = await applyCleaned(
      installation,
      live && isOwnedBy(live, csv) ? matchLiveTemplate(live, draft) : draft,
    );
    running.deployments.push(applied);
    running.changed ||= live !== undefined && live.metadata.generation !== applied.metadata.generation;
  }
  for (const { metadata } of deploymentsRunBy(csv, cache)) {
    if (!drafts.some((draft) => draft.metadata.name === metadata.name)) await client.delete(Deployment, metadata);
  }
  return running;
}

async function existingDeployments({
  csv,
  context: { cache, client },
}: Installation): Promise<Map<string, Deployment>> {
  const existing = new Map<string, Deployment>();
  for (const { name } of csv.spec.install.spec?.deployments ?? []) {
    const ref = { namespace: csv.metadata.namespace, name };
    // One that the original made is not in our cache.
    const live = cache.peek(Deployment, ref) ?? (await client.get(Deployment, ref));
    if (live) existing.set(name, live);
  }
  return existing;
}

export function deploymentsRunBy(csv: ClusterServiceVersion, cache: CacheReader): KubeObject[] {
  return childrenOf(csv, Deployment, cache).filter(({ metadata }) => metadata.namespace === csv.metadata.namespace);
}

/** The last few specs that had unknown fields, by their hash: each without those fields. */
const cleaned = new Map<string, DeploymentSpec>();
const MAX_CLEANED = 200;

/**
 * Published CSVs have misspelt fields, which a create drops and server-side apply refuses. A dry run of a create shows
 * which. The API server marks that refusal only in its text.
 */
async function applyCleaned({ csv, put, writer }: Installation, draft: DeploymentDraft): Promise<Deployment> {
  const send = (spec: DeploymentDraft['spec']): Promise<Deployment> =>
    put(Deployment, { ...draft, spec }, { recreate: true });
  const hash = jsonHash(draft.spec);
  try {
    return await send(cleaned.get(hash) ?? draft.spec);
  } catch (error) {
    if (!hasStatus(error, 400, 500) || !/not declared in schema|unknown field/.test(error.message)) throw error;
    const metadata = { ...draft.metadata, name: `check-${csv.metadata.uid}` };
    const accepted = await writer.create(Deployment, { ...draft, metadata }, { dryRun: true });
    const spec = opaque<DeploymentSpec>().parse(withoutDroppedFields(draft.spec, accepted.spec));
    if (cleaned.size === MAX_CLEANED) cleaned.clear();
    cleaned.set(hash, spec);
    return send(spec);
  }
}

function withoutDroppedFields(ours: unknown, accepted: unknown): unknown {
  if (isList(ours) && isList(accepted)) return ours.map((item, index) => withoutDroppedFields(item, accepted[index]));
  if (!isRecord(ours) || !isRecord(accepted)) return ours;
  return Object.fromEntries(
    Object.entries(ours).flatMap(([key, value]) =>
      key in accepted ? [[key, withoutDroppedFields(value, accepted[key])]] : [],
    ),
  );
}

/** The Secrets and ConfigMaps that keep pods from starting. They never hold back a Deployment, which may make them. */
export async function missingInputs(
  { csv, context: { client } }: Installation,
  deployments: readonly Deployment[],
): Promise<RequirementStatus[]> {
  const { namespace } = csv.metadata;
  const missing: RequirementStatus[] = [];
  const inputs = deployments.flatMap(({ spec }) => spec?.template.spec ?? []).flatMap(requiredInputsOf);
  for (const kind of [Secret, ConfigMap]) {
    for (const name of new Set(inputs.filter((input) => input.kind === kind.kind).map((input) => input.name))) {
      if (await client.get(metadataOnly<Secret | ConfigMap>(kind), { namespace, name })) continue;
      const message = `Its pods need ${kind.kind} ${name}, which is not in namespace ${namespace}. Create it.`;
      missing.push({ group: '', version: 'v1', kind: kind.kind, name, status: 'NotPresent', message });
    }
  }
  return missing;
}
