// A Subscription makes its Operator. These make it again if it is deleted while a CSV or a namespace has its label.
// CRDs do not count, or an Operator could never be deleted after an uninstall. Nor does what a tenant may label, since
// an Operator is cluster-scoped.
import {
  allow,
  type CacheReader,
  type Controller,
  defineController,
  type Filter,
  hasStatus,
  jsonEqual,
  type Kind,
  type KubeObject,
  type ObjectRef,
  watch,
} from '@ballast/framework';
import { ClusterServiceVersion, Operator } from '@ballast/olm-api';
import { NamespaceMetadata, ORIGINALS, refsOf } from '../../model/kinds.ts';
import { componentLabel, componentLabelsOf, operatorName } from '../../model/names.ts';
import { capabilitiesOf } from '../../model/properties.ts';
import { byLabel } from './controller.ts';

const nameIn = (label: string): string => label.slice(label.indexOf('/') + 1);

function keeper<T extends KubeObject>(
  kind: Kind<T>,
  nameOf: (label: string, part: T) => string,
  filter?: Filter,
): Controller {
  const partsOf = ({ metadata }: Operator, cache: CacheReader): ObjectRef[] =>
    refsOf(cache.lookup(kind, componentLabelsOf, componentLabel(metadata.name)));
  return defineController({
    for: kind,
    name: `operators-of-${kind.plural}`,
    filter,
    observeGeneration: false,
    when: (old, now) => !jsonEqual(componentLabelsOf(old), componentLabelsOf(now)),
    watches: [watch(Operator, partsOf, { when: () => false })],
    rights: [allow(Operator, ['create'])],
    async reconcile(part, { cache, client }) {
      for (const label of componentLabelsOf(part)) {
        if (cache.lookup(Operator, byLabel, label).length > 0) continue;
        await client.create(Operator, { metadata: { name: nameOf(label, part) }, spec: {} }).catch((error: unknown) => {
          // 422 is for a label that is no valid name.
          if (!hasStatus(error, 409, 422)) throw error;
        });
      }
    },
  });
}

/** A label cuts a long name short, and a CSV knows the whole of its own. */
function nameForCsv(label: string, csv: ClusterServiceVersion): string {
  const own = operatorName(capabilitiesOf(csv).packageName, csv.metadata.namespace);
  return componentLabel(own) === label ? own : nameIn(label);
}

export const operatorKeepers: Controller[] = [
  keeper(ClusterServiceVersion, nameForCsv, ORIGINALS),
  keeper(NamespaceMetadata, nameIn),
];
