import {
  allow,
  type CacheReader,
  type Controller,
  defineController,
  keyOf,
  type KubeObject,
  type ObjectRef,
  watch,
} from '@ballast/framework';
import { ClusterServiceVersion, OLMConfig, OperatorGroup } from '@ballast/olm-api';
import { csvsIn } from '../../model/chain.ts';
import { copiesOf, sourceOf } from '../../model/copies.ts';
import { COPIES, CsvCopy, NamespaceMetadata, ORIGINALS, refsOf, watchCsvs } from '../../model/kinds.ts';
import { mapConcurrent } from '../../model/map-concurrent.ts';
import { ALL_NAMESPACES } from '../../model/membership.ts';
import { groupsReaching, namespacesOf } from '../../model/neighbours.ts';
import { copyNamespacesOf, copyOf, copyTargetsOf } from './copy.ts';
import { untouchedCopies } from './inspect.ts';
import { Progress } from './progress.ts';
import { isOutdated, syncCopy } from './write.ts';

/** Each phase costs a write in every namespace, so a passing phase is copied only once it has lasted this long. */
const TRANSIENT_PHASE_MS = 10_000;
/** Likewise for Succeeded and Failed, which a chain of upgrades passes through. Times in status are whole seconds. */
const FINAL_PHASE_MS = 2000;
const WRITES_AT_ONCE = 2;

/** The namespaces whose operators may serve this one. */
const homesServing = (namespace: string, cache: CacheReader): string[] =>
  namespacesOf([namespace, ALL_NAMESPACES].flatMap((target) => groupsReaching(target, cache)));

const serving = (namespace: string, cache: CacheReader): ObjectRef[] =>
  refsOf(homesServing(namespace, cache).flatMap((home) => csvsIn(cache, home)));

/** Two CSVs of one name cannot both have a copy in a namespace. When one's goes, the other may take its place. */
const sameName = ({ metadata: { namespace = '', name } }: KubeObject, cache: CacheReader): ObjectRef[] =>
  refsOf(
    homesServing(namespace, cache).flatMap((home) => cache.get(ClusterServiceVersion, { namespace: home, name }) ?? []),
  );

/** A CSV's copies by namespace: all of them, or those that are `among` some. */
function existingCopies(
  { metadata }: ClusterServiceVersion,
  cache: CacheReader,
  among?: readonly string[],
): Map<string, KubeObject> {
  const copies = among
    ?.flatMap((namespace) => cache.get(CsvCopy, { namespace, name: metadata.name }) ?? [])
    .filter((copy) => sourceOf(copy).namespace === metadata.namespace);
  return new Map((copies ?? copiesOf(metadata, cache)).map((copy) => [copy.metadata.namespace ?? '', copy]));
}

/** Copies each CSV into the namespaces that it serves, so that their users can see it. */
export function copyController(): Controller {
  const progressOf = new Map<string, Progress>();
  const changedIn = (namespace: string, csvs: ObjectRef[]): ObjectRef[] => {
    for (const csv of csvs) progressOf.get(keyOf(csv))?.changed.add(namespace);
    return csvs;
  };
  return defineController({
    for: ClusterServiceVersion,
    name: 'csv-copies',
    observeGeneration: false,
    filter: ORIGINALS,
    watches: [
      watch(NamespaceMetadata, ({ metadata: { name } }, cache) => changedIn(name, serving(name, cache)), {
        when: () => false,
      }),
      watch(OperatorGroup, ({ metadata }, cache) => refsOf(csvsIn(cache, metadata.namespace))),
      watch(OLMConfig, (_, cache) => serving(ALL_NAMESPACES, cache)),
      watch(CsvCopy, (copy, cache) => changedIn(copy.metadata.namespace, [sourceOf(copy), ...sameName(copy, cache)]), {
        filter: COPIES,
      }),
      watchCsvs(
        (csv, cache) => changedIn(csv.metadata.namespace, sameName(csv, cache)),
        () => false,
      ),
    ],
    rights: [
      allow(ClusterServiceVersion, ['create', 'update', 'delete']),
      allow(ClusterServiceVersion, ['update'], { subresource: 'status' }),
    ],
    async reconcile(csv, { cache, client, requeueAfter }) {
      const key = keyOf(csv.metadata);
      const progress = progressOf.get(key) ?? new Progress();
      progressOf.set(key, progress);
      const inputs = JSON.stringify([csv.metadata.uid, csv.metadata.resourceVersion, copyTargetsOf(csv, cache)]);
      const among = progress.begin(inputs);
      const namespaces = copyNamespacesOf(csv, cache, among);
      const { phase, reason, lastTransitionTime = '' } = csv.status ?? {};
      if (!namespaces || !phase || reason === 'Copied') return;
      const existing = existingCopies(csv, cache, among);
      for (const [namespace, { metadata }] of existing)
        if (!namespaces.has(namespace)) await client.delete(CsvCopy, metadata);
      progress.keepOnly(namespaces, among);
      if (namespaces.size === 0) {
        progress.finish(inputs);
        return;
      }

      const waitMs = phase === 'Succeeded' || phase === 'Failed' ? FINAL_PHASE_MS : TRANSIENT_PHASE_MS;
      const leftMs = Date.parse(lastTransitionTime) + waitMs - Date.now();
      if (leftMs > 0) {
        requeueAfter(leftMs);
        return;
      }

      const good = (progress.goodVersions ??=
        existing.size > 0 ? await untouchedCopies(csv.metadata, client) : new Map<string, string[]>());
      const copy = copyOf(csv);
      const { name } = csv.metadata;
      const isDue = (namespace: string): boolean => {
        const metadata = existing.get(namespace)?.metadata;
        if (!metadata)
          return !cache.get(CsvCopy, { namespace, name }) && !cache.get(ClusterServiceVersion, { namespace, name });
        return isOutdated(metadata, copy) || !good.get(namespace)?.includes(metadata.resourceVersion);
      };

      // Stop a long round of writes when the phase changes. The next reconcile starts again.
      const isCurrent = (): boolean => cache.get(ClusterServiceVersion, csv.metadata)?.status?.phase === phase;
      const write = async (namespace: string): Promise<void> => {
        if (isCurrent()) good.set(namespace, await syncCopy(copy, namespace, existing.get(namespace), client));
      };
      await mapConcurrent([...namespaces].filter(isDue), write, WRITES_AT_ONCE);
      progress.finish(inputs);
    },
    forget: (ref) => void progressOf.delete(keyOf(ref)),
  });
}

/** Deletes the copies whose source has gone, or is going. */
export const copyCollector = defineController({
  for: CsvCopy,
  name: 'csv-copy-collector',
  filter: COPIES,
  when: () => false,
  watches: [
    watchCsvs(
      (csv, cache) => refsOf(copiesOf(csv.metadata, cache)),
      (old, csv) => old.metadata.deletionTimestamp !== csv.metadata.deletionTimestamp,
    ),
  ],
  async reconcile(copy, { cache, client }) {
    const source = cache.get(ClusterServiceVersion, sourceOf(copy));
    if (!source || source.metadata.deletionTimestamp) await client.delete(CsvCopy, copy.metadata);
  },
});
