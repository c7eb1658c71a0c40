// The Service and the rights of a Deployment that serves webhooks or APIs.
import type { CacheReader, DraftOf } from '@ballast/framework';
import {
  ClusterRole,
  ClusterRoleBinding,
  Role,
  RoleBinding,
  Secret,
  type Service,
  ServiceAccount,
} from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { childMeta, labelledOwner } from '../model/ownership.ts';
import { secretNameOf, serviceNameOf } from './mounts.ts';

export const DEFAULT_PORT = 443;

export interface EndpointObjects {
  deployment: string;
  service: DraftOf<typeof Service>;
  role: DraftOf<typeof Role>;
  bindings: DraftOf<typeof RoleBinding>[];
  delegation: DraftOf<typeof ClusterRoleBinding>;
}

export function endpointObjectsOf(csv: ClusterServiceVersion, cache: CacheReader): EndpointObjects[] {
  const { namespace } = csv.metadata;
  const { install, webhookdefinitions = [], apiservicedefinitions } = csv.spec;
  const users = [
    ...(apiservicedefinitions?.owned ?? []).map((api) => ({ ...api, targetPort: undefined })),
    ...webhookdefinitions,
  ];
  return (install.spec?.deployments ?? []).flatMap(({ name: deployment, spec }) => {
    const ports = users
      .filter(({ deploymentName }) => deploymentName === deployment)
      .map(({ containerPort, targetPort }) => ({ port: containerPort || DEFAULT_PORT, targetPort }))
      .map(({ port, targetPort }) => ({ name: String(port), port, targetPort: targetPort || port }));
    if (ports.length === 0) return [];
    const [service, secret] = [serviceNameOf(deployment), secretNameOf(deployment)];
    const subjects = [
      { kind: ServiceAccount.kind, name: spec.template.spec?.serviceAccountName || 'default', namespace },
    ];
    const bound = (kind: string, name: string): Pick<RoleBinding, 'roleRef' | 'subjects'> => ({
      subjects,
      roleRef: { apiGroup: Role.group, kind, name },
    });
    // The Go OLM's names for these are the same for every install. A second install adds its namespace, or it would
    // take the first's binding.
    const shared = (
      kind: typeof RoleBinding | typeof ClusterRoleBinding,
      name: string,
      where?: string,
    ): DraftOf<typeof RoleBinding>['metadata'] => {
      const get = (candidate: string): RoleBinding | ClusterRoleBinding | undefined =>
        cache.get<RoleBinding | ClusterRoleBinding>(kind, { name: candidate, namespace: where });
      const holder = get(name);
      const isTaken = holder && labelledOwner(holder)[0]?.namespace !== namespace;
      return childMeta(csv, (get(`${name}-${namespace}`) ?? isTaken) ? `${name}-${namespace}` : name, where);
    };
    return {
      deployment,
      service: {
        metadata: childMeta(csv, service, namespace),
        spec: {
          selector: spec.selector.matchLabels,
          ports: [...new Map(ports.map((one) => [one.port, one])).values()],
        },
      },
      role: {
        metadata: childMeta(csv, secret, namespace),
        rules: [{ apiGroups: [''], resources: [Secret.plural], resourceNames: [secret], verbs: ['get'] }],
      },
      bindings: [
        { metadata: childMeta(csv, secret, namespace), ...bound(Role.kind, secret) },
        {
          metadata: shared(RoleBinding, `${service}-auth-reader`, 'kube-system'),
          ...bound(Role.kind, 'extension-apiserver-authentication-reader'),
        },
      ],
      delegation: {
        metadata: shared(ClusterRoleBinding, `${service}-system:auth-delegator`),
        ...bound(ClusterRole.kind, 'system:auth-delegator'),
      },
    };
  });
}
