import {
  type Cached,
  type CacheReader,
  type Change,
  defineController,
  jsonEqual,
  keyOf,
  type KubeObject,
  managedBy,
  type ObjectRef,
  watch,
  z,
} from '@ballast/framework';
import { CustomResourceDefinition, Deployment, Secret, Service } from '@ballast/framework/kinds';
import { ClusterServiceVersion, InstallPlan, Operator, OperatorCondition, Subscription } from '@ballast/olm-api';
import { cameWith, isCrowded } from '../../model/crd-marks.ts';
import {
  AccountMetadata,
  APIService,
  CACHED_CSVS,
  NamespaceMetadata,
  RBAC_KINDS,
  refsOf,
  WEBHOOK_KINDS,
} from '../../model/kinds.ts';
import { componentLabel, componentLabelsOf } from '../../model/names.ts';
import { csvOwnersOf } from '../../model/ownership.ts';
import { ownersOfCrd } from '../../model/provided-apis.ts';
import { compareText } from '../../model/text.ts';

const COMPONENTS: Cached[] = [
  CACHED_CSVS,
  ...[Deployment, Service, Secret].map((kind) => ({ kind, filter: managedBy('olm') })),
  ...[
    Subscription,
    InstallPlan,
    OperatorCondition,
    CustomResourceDefinition,
    NamespaceMetadata,
    AccountMetadata,
    APIService,
  ].map((kind) => ({ kind })),
  ...[...RBAC_KINDS, ...Object.values(WEBHOOK_KINDS)].map((kind) => ({ kind })),
];

const note = z.object({
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: z.string().optional(),
});
const statusSchema = z.union([
  z
    .object({ conditions: z.array(note.extend({ type: z.string(), status: z.string() })) })
    .transform(({ conditions }) => conditions),
  note.extend({ phase: z.string() }).transform(({ phase, ...rest }) => [{ type: phase, status: 'True', ...rest }]),
]);

export const byLabel = ({ metadata }: Operator): string[] => [componentLabel(metadata.name)];
const operatorsLabelled = (labels: readonly string[], cache: CacheReader): ObjectRef[] =>
  labels.flatMap((label) => refsOf(cache.lookup(Operator, byLabel, label)));

const statusOf = (object: KubeObject): unknown => ('status' in object ? object.status : undefined);
const statusChanged = (old: KubeObject, now: KubeObject): boolean => !jsonEqual(statusOf(old), statusOf(now));

/** When one more tenant comes to share an object, the others have nothing new to list. */
function operatorsOf(object: KubeObject, cache: CacheReader, { previous, current }: Change<KubeObject>): ObjectRef[] {
  if (
    !previous ||
    !current ||
    statusChanged(previous, current) ||
    previous.metadata.generation !== current.metadata.generation
  )
    return operatorsLabelled(componentLabelsOf(object), cache);
  const [before, after] = [new Set(componentLabelsOf(previous)), new Set(componentLabelsOf(current))];
  return operatorsLabelled([...before.symmetricDifference(after)], cache);
}

/** A crowded CRD lacks the labels of its later Operators. */
const operatorsOfCrowded = (crd: CustomResourceDefinition, cache: CacheReader): ObjectRef[] =>
  isCrowded(crd) ? operatorsLabelled(ownersOfCrd(crd.metadata.name, cache).flatMap(componentLabelsOf), cache) : [];

/** A namespace or account with no owner was labelled by a person or a script, who waits to see it. */
const operatorsOfUnowned = (object: KubeObject, cache: CacheReader): ObjectRef[] =>
  csvOwnersOf(object).length === 0 ? operatorsLabelled(componentLabelsOf(object), cache) : [];

/** Lists each Operator's components in its status. */
export const operatorController = defineController({
  for: Operator,
  watches: [
    ...COMPONENTS.map(({ kind, filter }) => watch(kind, operatorsOf, { filter })),
    watch(CustomResourceDefinition, operatorsOfCrowded, { when: statusChanged }),
    ...[NamespaceMetadata, AccountMetadata].map((kind) =>
      watch<KubeObject>(kind, operatorsOfUnowned, { debounceMs: 0 }),
    ),
  ],
  // An install changes a dozen components within moments. They become one write.
  debounceMs: 3000,
  reconcile({ metadata: { name } }, { cache, status }) {
    const label = componentLabel(name);
    const labelSelector = { matchExpressions: [{ key: label, operator: 'Exists' }] };
    status.set({ components: { labelSelector, refs: referencesTo(label, cache) } });
  },
});

/** A CRD that many share has no label for each. */
function crdsOf(label: string, cache: CacheReader): KubeObject[] {
  return cache
    .lookup(ClusterServiceVersion, componentLabelsOf, label)
    .flatMap((csv) =>
      (csv.spec.customresourcedefinitions?.owned ?? [])
        .flatMap(({ name }) => cache.get(CustomResourceDefinition, { name }) ?? [])
        .filter((crd) => cameWith(csv, crd)),
    );
}

function referencesTo(
  label: string,
  cache: CacheReader,
): NonNullable<NonNullable<Operator['status']>['components']>['refs'] {
  const plans = cache.lookup(InstallPlan, componentLabelsOf, label);
  const older = new Set<KubeObject>(plans.sort((a, b) => (b.spec.generation ?? 0) - (a.spec.generation ?? 0)).slice(1));
  const labelled = COMPONENTS.flatMap(({ kind }) => cache.lookup(kind, componentLabelsOf, label));
  return [...new Set([...labelled, ...crdsOf(label, cache)])]
    .filter((object) => !older.has(object))
    .sort((a, b) => compareText(a.kind, b.kind) || compareText(keyOf(a.metadata), keyOf(b.metadata)))
    .map((object) => {
      const { apiVersion, kind, metadata } = object;
      const conditions = 'status' in object ? statusSchema.safeParse(object.status).data : undefined;
      return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, conditions };
    });
}
