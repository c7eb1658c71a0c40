import type { ClusterContext } from '../../context/cluster-context.ts';
import { setOf } from '../../model/live.ts';
import { clusterOf, nameOf } from '../../model/names.ts';
import { type ExistingObject, nameConflicts } from '../adoption/ownership.ts';
import { findExisting } from '../adoption/reconcile.ts';
import { claimsOf, expansionRefusal } from '../storage/claims.ts';
import { dataPathChanges } from './data-path.ts';
import { invalidFields } from './invalid-fields.ts';
import { restoreFromProblems } from './restore-source.ts';
import { heldEditOf } from './unknown-fields.ts';
import { unsafeChanges, unsafeTlsChange } from './unsafe-changes.ts';
import { versionRefusal } from './upgrade-checks.ts';

export interface Refusal {
  reason: 'SpecRefused' | 'UpgradeRefused';
  message: string;
  /** The spec is valid, and only this cluster cannot change to it. Certificates can then still be renewed from it. */
  isValid: boolean;
}

function refuse(problems: string[], isValid = false, reason: Refusal['reason'] = 'SpecRefused'): Refusal | undefined {
  const message = `Nothing is changed until this is corrected. ${problems.join('. ')}.`;
  return problems.length > 0 ? { reason, isValid, message } : undefined;
}

/** Everything that is checked before the first write. */
export async function validate(context: ClusterContext): Promise<{ refusal?: Refusal; existing: ExistingObject[] }> {
  const { resource, cluster, live, identity } = context;
  const hasVersion = resource.spec?.general?.version;
  const invalid = hasVersion
    ? [...invalidFields(cluster), ...restoreFromProblems(context)]
    : ['spec.general: set serviceName and version'];
  if (invalid.length > 0) return { refusal: refuse(invalid), existing: [] };
  const existing = await findExisting(context);
  const upgrade = await versionRefusal(context);
  const unsafe = [...unsafeChanges(cluster, live.sets, identity?.pools), ...(await dataPathChanges(context))];
  const held = heldEditOf(resource);
  if (held) unsafe.push(held.message);
  for (const [index, pool] of cluster.nodePools.entries()) {
    const claims = setOf(live, pool.component) ? [] : claimsOf(cluster, pool, context.cache);
    // Cluster `a` with pool `b-c` and cluster `a-b` with pool `c` have the same claim names.
    const foreign = claims.find((claim) => (clusterOf(claim) ?? cluster.name) !== cluster.name);
    const owner = foreign && `claim ${nameOf(foreign)} has the data of cluster ${clusterOf(foreign) ?? ''}`;
    if (owner) unsafe.push(`spec.nodePools[${index}].component: ${owner}; choose another name`);
    const why = await expansionRefusal(pool, context);
    if (why) unsafe.push(`spec.nodePools[${index}].diskSize: ${why}; set it back, or allow the expansion`);
  }
  const tls = await unsafeTlsChange(context);
  const problems = [...context.problems, ...(tls ? [{ message: `spec.security.tls${tls}`, affectsTls: true }] : [])];
  const messages = [...(upgrade ? [upgrade] : []), ...unsafe, ...problems.map(({ message }) => message)];
  const isValid = !problems.some(({ affectsTls }) => affectsTls);
  const conflict = refuse(nameConflicts(existing, cluster.name));
  return { existing, refusal: conflict ?? refuse(messages, isValid, upgrade ? 'UpgradeRefused' : undefined) };
}
