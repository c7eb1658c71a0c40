import semver from 'semver';
import type { Bundle } from '../catalog/content/model.ts';
import { listOf } from '../model/text.ts';
import type { Obstacle } from './candidate.ts';
import type { Request } from './request.ts';

const ANOTHER_VERSION = 'choose another version with spec.channel or spec.startingCSV.';

/** Why a bundle cannot run in this namespace of this cluster, if it cannot. */
export function incompatibility(
  bundle: Bundle,
  { namespace, installModes, kubeVersion, takenNames, compatibilityFromImages }: Request,
): Obstacle | undefined {
  const { name } = bundle;
  if (bundle.isLegacyDeprecated) {
    const reason = `The catalog marks ${name} olm.deprecated, which forbids installing it.`;
    return { reason, remedy: `Wait for a newer one, or ${ANOTHER_VERSION}` };
  }
  if (takenNames?.includes(name)) {
    const reason = `ClusterServiceVersion ${name} exists, but not as the installed version of package ${bundle.packageName}.`;
    return { reason, remedy: 'Delete it, or wait until it is gone.' };
  }
  if (!installModes && !kubeVersion) return undefined;
  const { installModes: supported, minKubeVersion } = compatibilityFromImages?.get(bundle) ?? bundle.compatibility();
  const missing = supported && installModes?.find((mode) => !supported.includes(mode));
  if (missing) {
    const modes = supported.length > 0 ? `only ${listOf(supported)}` : 'none';
    return {
      reason: `The OperatorGroup of namespace ${namespace} needs the install mode ${missing}, and ${name} supports ${modes}.`,
      remedy: `Change the group's target namespaces, use another namespace, or ${ANOTHER_VERSION}`,
    };
  }
  const problem = minKubeVersion && kubeVersion && kubeVersionProblem(minKubeVersion, kubeVersion);
  if (!problem) return undefined;
  const remedy = semver.valid(minKubeVersion) ? 'Upgrade the cluster' : 'Have the bundle corrected';
  return { reason: `${name} ${problem}.`, remedy: `${remedy}, or ${ANOTHER_VERSION}`, isKubeVersion: true };
}

/** If the cluster is too old, says so in words that follow an operator's name. A suffix like `-eks` is ignored. */
export function kubeVersionProblem(minimum: string, server: string): string | undefined {
  const [wanted, actual] = [semver.parse(minimum), semver.coerce(server)];
  if (!wanted) return `has the minKubeVersion "${minimum}", which is not a version such as 1.30.0`;
  return actual && semver.gte(actual, wanted)
    ? undefined
    : `needs Kubernetes ${minimum} or later (its minKubeVersion), and this cluster runs ${server}`;
}
