// What an upgrade must leave as it is, by the name of each object.
import {
  ConfigMap,
  Deployment,
  PersistentVolumeClaim,
  Pod,
  Secret,
  Service,
  StatefulSet,
  ValidatingWebhookConfiguration,
} from '@ballast/framework/kinds';
import { CatalogSource, ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '@ballast/olm-api';
import { clusterKind } from '../integrity/operations.ts';
import { CliManager, Plugin } from '../kinds.fixture.ts';
import { kindOf } from '../opensearch/specs.ts';

const specOf = ({ spec }) => spec;
const dataOf = ({ data }) => data;
/** Helm's records, and the files that the operator renders for a new security index. */
const isWorkingCopy = ({ type, metadata }) =>
  type.startsWith('helm.sh/') || metadata.name === 'search-security-config-generated';
const SEARCH_KINDS = ['User', 'Role', 'UserRoleBinding', 'IndexTemplate'].map((name) => kindOf(`Opensearch${name}`));

/** Of these, only the user's count, since ours are upgraded. */
const IN_USERS_NAMESPACES = [
  [Pod, ({ status }) => status.containerStatuses?.map(({ containerID, restartCount }) => [containerID, restartCount])],
  [Deployment, ({ spec }) => [spec.replicas, spec.template]],
  [StatefulSet, ({ spec }) => [spec.replicas, spec.template, spec.volumeClaimTemplates]],
  [ConfigMap, dataOf],
  // Where OLM installed our operators, every namespace has copies of their CSVs.
  [ClusterServiceVersion, ({ spec, status }) => (status?.reason === 'Copied' ? undefined : spec)],
  [InstallPlan, specOf],
];
const EVERYWHERE = [
  [Secret, (secret) => (isWorkingCopy(secret) ? undefined : secret.data)],
  [Service, ({ spec }) => spec.clusterIP],
  [ValidatingWebhookConfiguration, ({ webhooks }) => webhooks],
  ...[PersistentVolumeClaim, CatalogSource, OperatorGroup, Subscription, CliManager, Plugin].map((one) => [
    one,
    specOf,
  ]),
  ...[clusterKind(), ...SEARCH_KINDS].map((kind) => [kind, specOf]),
];

export async function storedIn(client, namespaces) {
  const stored = {};
  for (const entry of [...IN_USERS_NAMESPACES, ...EVERYWHERE]) {
    const [kind, partOf] = entry;
    for (const object of await client.list(kind)) {
      const { namespace = '', name, uid, deletionTimestamp } = object.metadata;
      const part = (EVERYWHERE.includes(entry) || namespaces.includes(namespace)) && partOf(object);
      if (part) stored[`${kind.kind} ${namespace}/${name}`] = { uid, isDeleted: Boolean(deletionTimestamp), part };
    }
  }
  return stored;
}
