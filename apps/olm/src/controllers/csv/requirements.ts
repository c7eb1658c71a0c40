import { type CacheReader, type Discovery, formatJson, isConditionTrue } from '@ballast/framework';
import { CustomResourceDefinition, ServiceAccount } from '@ballast/framework/kinds';
import { ClusterServiceVersion, type RequirementStatus } from '@ballast/olm-api';
import { AccountMetadata, APIService } from '../../model/kinds.ts';
import { ALL_NAMESPACES } from '../../model/membership.ts';
import { covers, rulesHeld } from '../../model/rbac-rules.ts';
import type { Api } from '../../model/requirement.ts';
import { kubeVersionProblem } from '../../resolver/compatibility.ts';

type Outcome = Pick<RequirementStatus, 'status' | 'message' | 'uuid'>;

const PRESENT = 'Present';

/** The CRDs and rights that a CSV needs. They are only checked here; an InstallPlan creates them. */
export function cachedRequirements(csv: ClusterServiceVersion, cache: CacheReader): RequirementStatus[] {
  const { owned = [], required = [] } = csv.spec.customresourcedefinitions ?? {};
  const versions = new Map([...required, ...owned].map(({ name, version }) => [name, version]));
  const { group, version, kind } = CustomResourceDefinition;
  return [
    ...[...versions].map(([name, wanted]) => ({ group, version, kind, name, ...checkCrd(cache, name, wanted) })),
    ...ownedApiRequirements(csv),
    ...accountRequirements(csv, cache),
  ];
}

/** The version of Kubernetes and the APIs that a CSV needs. No watch tells when these change. */
export async function discoveredRequirements(
  { metadata, spec }: ClusterServiceVersion,
  discovery: Discovery,
): Promise<RequirementStatus[]> {
  const requirements: RequirementStatus[] = [];
  if (spec.minKubeVersion) {
    const { group, version, kind } = ClusterServiceVersion;
    const outcome = checkKubeVersion(spec.minKubeVersion, await discovery.serverVersion());
    requirements.push({ group, version, kind, name: metadata.name, ...outcome });
  }
  for (const { group, version, kind } of spec.nativeAPIs ?? [])
    requirements.push({ group, version, kind, name: '', ...(await checkApi({ group, version, kind }, discovery)) });
  for (const api of spec.apiservicedefinitions?.required ?? [])
    requirements.push({ ...apiServiceEntry(api), ...(await checkApi(api, discovery)) });
  return requirements;
}

function apiServiceEntry(api: Api): Omit<RequirementStatus, keyof Outcome> {
  const { group, version, kind } = APIService;
  return { group, version, kind, name: `${api.version}.${api.group}` };
}

async function checkApi({ group, version, kind }: Api, discovery: Discovery): Promise<Outcome> {
  const apiVersion = group ? `${group}/${version}` : version;
  const absence = `This cluster does not serve ${kind} in ${apiVersion}. Install what provides it.`;
  return (await discovery.find({ apiVersion, kind }))
    ? { status: PRESENT, message: 'The API is served.' }
    : { status: 'NotPresent', message: absence };
}

function checkKubeVersion(minimum: string, server: string): Outcome {
  const shortfall = kubeVersionProblem(minimum, server);
  return shortfall
    ? { status: 'PresentNotSatisfied', message: `It ${shortfall}. Upgrade the cluster, or choose another version.` }
    : { status: PRESENT, message: `Kubernetes is ${minimum} or later.` };
}

function checkCrd(cache: CacheReader, name: string, version: string): Outcome {
  const crd = cache.get(CustomResourceDefinition, { name });
  if (!crd) return { status: 'NotPresent', message: `CRD ${name} is missing. Install it.` };
  if (!crd.spec.versions.some((candidate) => candidate.name === version && candidate.served)) {
    const message = `CRD ${name} does not serve the version ${version}. Correct that in the CSV, or update the CRD.`;
    return { status: 'NotPresent', message };
  }
  return isConditionTrue(crd, 'Established') && isConditionTrue(crd, 'NamesAccepted')
    ? { status: PRESENT, message: 'The CRD is established.', uuid: crd.metadata.uid }
    : { status: 'PresentNotAvailable', message: `CRD ${name} is not established yet.` };
}

function ownedApiRequirements({ spec }: ClusterServiceVersion): RequirementStatus[] {
  return (spec.apiservicedefinitions?.owned ?? []).map(({ deploymentName = '', ...api }) => {
    const entry = apiServiceEntry(api);
    const lack = `The owned APIService ${entry.name} names the Deployment "${deploymentName}", which the CSV lacks. Correct it.`;
    return spec.install.spec?.deployments.some(({ name }) => name === deploymentName)
      ? { ...entry, status: 'DeploymentFound', message: 'The CSV has its Deployment.' }
      : { ...entry, status: 'DeploymentNotFound', message: lack };
  });
}

function accountRequirements({ metadata, spec }: ClusterServiceVersion, cache: CacheReader): RequirementStatus[] {
  const { permissions = [], clusterPermissions = [] } = spec.install.spec ?? {};
  const needs = [
    ...permissions.map((entry) => ({ ...entry, where: [metadata.namespace] })),
    ...clusterPermissions.map((entry) => ({ ...entry, where: [ALL_NAMESPACES] })),
  ];
  return [...Map.groupBy(needs, (need) => need.serviceAccountName)].map(([name, own]): RequirementStatus => {
    const account = { name, namespace: metadata.namespace };
    const entry = { group: '', version: 'v1', kind: ServiceAccount.kind, name };
    const stored = cache.get(AccountMetadata, account)?.metadata;
    if (!stored) {
      return {
        ...entry,
        status: 'NotPresent',
        message: `ServiceAccount ${name} is missing. Create it, or install by Subscription.`,
      };
    }
    const owners = stored.ownerReferences?.filter(({ kind }) => kind === ClusterServiceVersion.kind) ?? [];
    if (owners.length > 0 && !owners.some(({ uid }) => uid === metadata.uid)) {
      const message = `ServiceAccount ${name} belongs to ${owners[0]?.name ?? ''}, and would go with it. Remove that owner reference.`;
      return { ...entry, status: 'PresentNotSatisfied', message };
    }
    const dependents = own.flatMap(({ rules, where }) => {
      const held = where.map((namespace) => rulesHeld(cache, account, namespace));
      return rules.map((rule) => ({
        group: 'rbac.authorization.k8s.io',
        version: 'v1',
        kind: 'PolicyRule',
        status: held.every((there) => covers(there, rule)) ? 'Satisfied' : 'NotSatisfied',
        message: formatJson(rule),
      }));
    });
    const lacking = dependents.find(({ status }) => status !== 'Satisfied');
    const outcome = lacking
      ? {
          status: 'PresentNotSatisfied',
          message: `ServiceAccount ${name} lacks ${lacking.message}. Bind a role that grants it.`,
        }
      : { status: PRESENT, message: 'The account holds its rights.' };
    return { ...entry, ...outcome, dependents };
  });
}
