// What an installation has beside OLM's own Deployment and rights.
import { type Manifest, manifestOf } from '@ballast/framework';
import { ClusterRole, Namespace, type PolicyRule } from '@ballast/framework/kinds';
import {
  CatalogSource,
  ClusterServiceVersion,
  GLOBAL_CATALOG_NAMESPACE,
  InstallPlan,
  OLMConfig,
  OperatorGroup,
  Subscription,
} from '@ballast/olm-api';
import { packageService } from '../controllers/package-service/controller.ts';
import { PACKAGES, SUBRESOURCES } from '../packages/manifests.ts';

const DELETABLE = [ClusterServiceVersion, CatalogSource, InstallPlan, Subscription].map(({ plural }) => plural);
const apiGroups = [Subscription.group];

function aggregated(name: string, levels: readonly string[], rules: PolicyRule[]): Manifest {
  const labels = Object.fromEntries(levels.map((level) => [`rbac.authorization.k8s.io/aggregate-to-${level}`, 'true']));
  return manifestOf(ClusterRole, { metadata: { name, labels }, rules });
}

export const EXTRA_OBJECTS: Manifest[] = [
  packageService,
  manifestOf(Namespace, { metadata: { name: 'operators' } }),
  manifestOf(OperatorGroup, { metadata: { name: 'global-operators', namespace: 'operators' } }),
  manifestOf(OperatorGroup, {
    metadata: { name: 'olm-operators', namespace: GLOBAL_CATALOG_NAMESPACE },
    spec: { targetNamespaces: [GLOBAL_CATALOG_NAMESPACE] },
  }),
  manifestOf(OLMConfig, { metadata: { name: 'cluster' } }),
  // Neither lets a namespace's admin approve a plan, or write a group or a catalog.
  aggregated(
    'aggregate-olm-view',
    ['admin', 'edit', 'view'],
    [
      { apiGroups, resources: [...DELETABLE, OperatorGroup.plural], verbs: ['get', 'list', 'watch'] },
      {
        apiGroups: [PACKAGES.group],
        resources: [PACKAGES.plural, ...SUBRESOURCES],
        verbs: ['get', 'list', 'watch'],
      },
    ],
  ),
  aggregated(
    'aggregate-olm-edit',
    ['admin', 'edit'],
    [
      { apiGroups, resources: [Subscription.plural], verbs: ['create', 'update', 'patch', 'delete'] },
      { apiGroups, resources: DELETABLE, verbs: ['delete'] },
    ],
  ),
];
