import {
  type Cached,
  type CacheReader,
  defineController,
  keyOf,
  type KubeObject,
  managedBy,
  type ObjectRef,
  watch,
  z,
} from '@ballast/framework';
import { CustomResourceDefinition, Deployment, Secret, Service } from '@ballast/framework/kinds';
import { InstallPlan, Operator, OperatorCondition, Subscription } from '@ballast/olm-api';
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
const operatorsOf = (object: KubeObject, cache: CacheReader): ObjectRef[] =>
  componentLabelsOf(object).flatMap((label) => refsOf(cache.lookup(Operator, byLabel, label)));

/** A namespace or account with no owner was labelled by a person or a script, who waits to see it. */
const operatorsOfUnowned = (object: KubeObject, cache: CacheReader): ObjectRef[] =>
  csvOwnersOf(object).length === 0 ? operatorsOf(object, cache) : [];

/** Lists each Operator's components in its status. */
export const operatorController = defineController({
  for: Operator,
  watches: [
    ...COMPONENTS.map(({ kind, filter }) => watch(kind, operatorsOf, { filter })),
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

function referencesTo(
  label: string,
  cache: CacheReader,
): NonNullable<NonNullable<Operator['status']>['components']>['refs'] {
  const plans = cache.list(InstallPlan, { selector: { matchLabels: { [label]: '' } } });
  const older = new Set<KubeObject>(plans.sort((a, b) => (b.spec.generation ?? 0) - (a.spec.generation ?? 0)).slice(1));
  return COMPONENTS.flatMap(({ kind }) => cache.lookup(kind, componentLabelsOf, label))
    .filter((object) => !older.has(object))
    .sort((a, b) => compareText(a.kind, b.kind) || compareText(keyOf(a.metadata), keyOf(b.metadata)))
    .map((object) => {
      const { apiVersion, kind, metadata } = object;
      const conditions = 'status' in object ? statusSchema.safeParse(object.status).data : undefined;
      return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, conditions };
    });
}
