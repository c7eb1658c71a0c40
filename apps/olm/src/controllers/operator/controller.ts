import {
  type Cached,
  type CacheReader,
  type Client,
  type Controller,
  defineController,
  isConflict,
  jsonEqual,
  keyOf,
  type KubeObject,
  managedBy,
  pause,
  watch,
  z,
} from '@ballast/framework';
import { CustomResourceDefinition, Deployment, Secret, Service } from '@ballast/framework/kinds';
import { InstallPlan, Operator, OperatorCondition, Subscription } from '@ballast/olm-api';
import { RBAC_KINDS } from '../../model/grant.ts';
import { AccountMetadata, APIService, CACHED_CSVS, refsOf, WEBHOOK_KINDS } from '../../model/kinds.ts';
import { componentLabel, componentLabelsOf, operatorName } from '../../model/names.ts';
import { compareText } from '../../model/text.ts';

/** An install changes a dozen components within moments, and they are written as one change. */
const GATHER_MS = 3000;

const COMPONENTS: Cached[] = [
  CACHED_CSVS,
  ...[Deployment, Service, Secret].map((kind) => ({ kind, filter: managedBy('olm') })),
  ...[Subscription, InstallPlan, OperatorCondition, CustomResourceDefinition, AccountMetadata, APIService].map(
    (kind) => ({ kind }),
  ),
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

const byLabel = ({ metadata }: Operator): string[] => [componentLabel(metadata.name)];

/** Makes a Subscription's Operator if it is missing, and labels the Subscription as a part of it. */
export async function ensureOperator(
  { metadata, spec }: Subscription,
  cache: CacheReader,
  client: Client,
): Promise<void> {
  const name = operatorName(spec.name, metadata.namespace);
  // Such a name is no package's either, which the Subscription's status says.
  if (!/^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/.test(name) || /[.-]\.|\.-/.test(name)) return;
  const label = componentLabel(name);
  if (metadata.labels?.[label] === undefined)
    await client.patch(Subscription, metadata, { metadata: { labels: { [label]: '' } } });
  if (cache.get(Operator, { name })) return;
  await client.create(Operator, { metadata: { name }, spec: {} }).catch((error: unknown) => {
    if (!isConflict(error)) throw error;
  });
}

/** Lists each Operator's components in its status. */
export function operatorController(): Controller {
  const operatorsOf = (object: KubeObject, cache: CacheReader): ReturnType<typeof refsOf> =>
    componentLabelsOf(object).flatMap((label) => refsOf(cache.lookup(Operator, byLabel, label)));
  return defineController({
    for: Operator,
    watches: COMPONENTS.map(({ kind, filter }) => watch(kind, operatorsOf, { filter })),
    workers: 32,
    async reconcile({ metadata: { name }, status: stored }, { cache, status, signal }) {
      const label = componentLabel(name);
      const labelSelector = { matchExpressions: [{ key: label, operator: 'Exists' }] };
      if (jsonEqual({ labelSelector, refs: referencesTo(label, cache) }, stored?.components)) return;
      await pause(GATHER_MS, signal);
      status.set({ components: { labelSelector, refs: referencesTo(label, cache) } });
    },
  });
}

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
