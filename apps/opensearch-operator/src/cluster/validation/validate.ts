import { X509Certificate } from 'node:crypto';
import type { ClusterContext } from '../../context/cluster-context.ts';
import type { Problem } from '../../model/effective-spec.ts';
import { templatesOf } from '../../model/live.ts';
import { clusterOf, poolOf } from '../../model/names.ts';
import { runningMode, transportSecretOf } from '../../model/security-mode.ts';
import { suppliedBy, tlsOf } from '../../model/tls.ts';
import { type ExistingObject, findExisting, nameConflicts } from '../adoption/reconcile.ts';
import { leavesIn } from '../security/certificate-sources.ts';
import { claimsOf, expansionRefusal } from '../storage/claims.ts';
import { dataPathChanges } from './data-path.ts';
import { invalidFields } from './invalid-fields.ts';
import { unsafeChanges } from './unsafe-changes.ts';
import { versionRefusal } from './upgrade-checks.ts';

export interface Refusal {
  reason: 'SpecRefused' | 'UpgradeRefused';
  message: string;
  /** Whether the spec is sound in itself, and only this change to the cluster is not. */
  isValid: boolean;
}

function refusalOf(
  problems: readonly string[],
  isValid = false,
  reason: Refusal['reason'] = 'SpecRefused',
): Refusal | undefined {
  return problems.length > 0
    ? { reason, isValid, message: `Nothing is changed until this is corrected. ${problems.join('. ')}.` }
    : undefined;
}

/** Everything that is checked before the first write. */
export async function validate(context: ClusterContext): Promise<{ refusal?: Refusal; existing: ExistingObject[] }> {
  const { resource, cluster, live, identity } = context;
  const invalid = resource.spec?.general?.version
    ? invalidFields(cluster)
    : ['spec.general: set serviceName and version'];
  if (invalid.length > 0) return { refusal: refusalOf(invalid), existing: [] };
  const existing = await findExisting(context);
  const upgrade = await versionRefusal(context);
  const unsafe = [...unsafeChanges(cluster, live.sets, identity?.pools), ...(await dataPathChanges(context))];
  for (const [index, pool] of cluster.nodePools.entries()) {
    const isNew = !live.sets.some((set) => poolOf(set) === pool.component);
    const foreign = claimsOf(cluster, pool, context.cache).find(
      (claim) => (clusterOf(claim) ?? cluster.name) !== cluster.name,
    );
    if (isNew && foreign)
      unsafe.push(
        `spec.nodePools[${index}].component: claim ${foreign.metadata.name} has the data of cluster ${clusterOf(foreign) ?? ''}; choose another name`,
      );
    const why = await expansionRefusal(cluster, pool, context);
    if (why) unsafe.push(`spec.nodePools[${index}].diskSize: ${why}; set it back, or allow the expansion`);
  }
  const problems = [...context.problems, ...(await securityProblems(context))];
  const messages = [...(upgrade ? [upgrade] : []), ...unsafe, ...problems.map(({ message }) => message)];
  const isValid = !problems.some(({ affectsTls }) => affectsTls);
  const refusal =
    refusalOf(nameConflicts(existing, cluster.name)) ??
    refusalOf(messages, isValid, upgrade ? 'UpgradeRefused' : undefined);
  return { refusal, existing };
}

/** Changes after which restarted nodes and running ones would not know each other. */
async function securityProblems({ cluster, live, observation, secret }: ClusterContext): Promise<Problem[]> {
  const problem = (text: string): Problem[] => [{ message: `spec.security.tls${text}`, affectsTls: true }];
  const templates = templatesOf(live);
  // Only an answer over plain HTTP shows that the image has not secured itself.
  if (runningMode(templates) === 'demo' && !observation)
    return problem(
      ": the nodes may run the image's demo security, which taking over would switch off; restore a snapshot into a new cluster",
    );
  const [transport, name] = [tlsOf(cluster)?.transport, templates.map(transportSecretOf).find(Boolean)];
  const leaves = transport && name ? leavesIn(await secret(name)) : {};
  const [leaf] = Object.values(leaves);
  if (!transport || !leaf?.cert) return [];
  const isPerNode = !leaves.tls;
  if (isPerNode !== (transport.perNode === true))
    return problem(
      `.transport.perNode: running nodes would not know restarted ones; set it back to ${String(isPerNode)}`,
    );
  const isGenerated = new X509Certificate(leaf.cert).subject.split('\n').includes(`OU=${cluster.name}`);
  return isGenerated || suppliedBy(transport) || transport.nodesDn?.length
    ? []
    : problem(
        '.transport: the nodes run with certificates of your own, and would not know generated ones; name the secret and nodesDn again',
      );
}
