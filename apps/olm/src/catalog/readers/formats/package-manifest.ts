// The package manifest format: a file that names each channel's head, beside CSVs and their CRDs. ConfigMaps use it
// too.
import { isRecord, type Manifest, z } from '@ballast/framework';
import { type ChannelEntry, ClusterServiceVersion } from '@ballast/olm-api';
import { apisOfCrd, readCsv } from '../../../model/csv-apis.ts';
import { parseFailFast } from '../../../model/parse-fail-fast.ts';
import { listOf } from '../../../model/text.ts';
import type { CatalogBuilder } from '../../content/builder.ts';
import { CatalogLimitError } from '../../content/limit-error.ts';
import { CATALOG_LIMITS } from '../../content/limits.ts';
import { tryRead } from '../files/try-read.ts';
import { addBundle, type AddedBundle, addPackage, type BundleSummary, type FoundBundle, summaryOf } from './convert.ts';
import { statedEntriesOf } from './update-graph.ts';

const packageSchema = z.object({
  packageName: z.string(),
  defaultChannel: z.string().nullish(),
  channels: z.array(z.object({ name: z.string(), currentCSV: z.string() })),
});

/** Objects that were found together. */
export interface ObjectGroup {
  file: string;
  objects: Manifest[];
  /** Whether the objects are of several packages, so that even a single CSV gets only the CRDs that it owns. */
  isShared?: boolean;
}

type Candidate = BundleSummary & { bundle: FoundBundle };

/** Adds each package, with the bundles that its channels' heads reach by `replaces` and `skips`. */
export async function addPackageManifests(
  builder: CatalogBuilder,
  manifests: readonly { file: string; document: unknown }[],
  groups: readonly ObjectGroup[],
): Promise<void> {
  const candidates = await candidatesIn(builder, groups);
  const used = new Set<Candidate>();
  for (const { file, document } of manifests) {
    const named = isRecord(document) && document.packageName;
    const place = { file, packageName: typeof named === 'string' ? named : undefined };
    const manifest = await tryRead(builder, place, () => parseFailFast(packageSchema, document, 'the package'));
    if (manifest) for (const member of await addOne(builder, { ...manifest, file }, candidates)) used.add(member);
  }
  for (const { name, file } of new Set(candidates.values()).difference(used)) {
    const message = `${name} is left out, since no channel's currentCSV reaches it by replaces or skips`;
    builder.report({ severity: 'warning', file, message });
  }
  reportUnbundled(builder, groups, candidates.values());
}

function reportUnbundled(
  builder: CatalogBuilder,
  groups: readonly ObjectGroup[],
  candidates: Iterable<Candidate>,
): void {
  const bundled = new Set<Manifest>();
  for (const { bundle } of candidates) for (const object of bundle.objects.others) bundled.add(object);
  for (const { file, objects } of groups) {
    const left = objects.filter((object) => object.kind !== ClusterServiceVersion.kind && !bundled.has(object));
    const names = listOf(left.map(({ kind, metadata }) => `${kind} ${metadata.name}`));
    const message = `no bundle has ${names}. A CSV gets the CRDs beside it that it owns, and other objects only if it is the one CSV in their folder`;
    if (left.length > 0) builder.report({ severity: 'warning', file, message });
  }
}

async function candidatesIn(builder: CatalogBuilder, groups: readonly ObjectGroup[]): Promise<Map<string, Candidate>> {
  const candidates = new Map<string, Candidate>();
  for (const { file, objects, isShared = false } of groups) {
    const csvs = objects.filter(({ kind }) => kind === ClusterServiceVersion.kind);
    const rest = objects.filter(({ kind }) => kind !== ClusterServiceVersion.kind);
    const crds = isShared || csvs.length > 1 ? crdsByApi(rest) : undefined;
    for (const csv of csvs) {
      await tryRead(builder, { file }, () => {
        const first = candidates.get(csv.metadata.name);
        if (first) throw new Error(`${first.name} is also defined in ${first.file}. Keep one of the two`);
        const bundle = { file, objects: { csv, others: crds ? ownedCrds(csv, crds) : rest } };
        candidates.set(csv.metadata.name, { ...summaryOf(bundle), bundle });
      });
    }
  }
  return candidates;
}

const apiKey = (name: string, { version, kind }: { version: string; kind: string }): string =>
  `${name} ${version} ${kind}`;

/** Of several CRDs with one name and API, the first counts. */
function crdsByApi(objects: readonly Manifest[]): Map<string, Manifest> {
  const keysOf = (object: Manifest): [string, Manifest][] =>
    apisOfCrd(object).map((api) => [apiKey(object.metadata.name.slice(0, 253), api), object]);
  return new Map(objects.flatMap(keysOf).reverse());
}

function ownedCrds(csv: Manifest, crds: ReadonlyMap<string, Manifest>): Manifest[] {
  const owned = readCsv(csv).spec.customresourcedefinitions?.owned ?? [];
  return [...new Set(owned.flatMap((api) => crds.get(apiKey(api.name, api)) ?? []))];
}

async function addOne(
  builder: CatalogBuilder,
  { packageName, channels: heads, defaultChannel: stated, file }: z.output<typeof packageSchema> & { file: string },
  candidates: ReadonlyMap<string, Candidate>,
): Promise<Candidate[]> {
  if (heads.length > CATALOG_LIMITS.channels)
    throw new CatalogLimitError(`A package has more than the limit of ${CATALOG_LIMITS.channels} channels.`).in(file);
  const headOf = new Map<string, string>();
  for (const { name, currentCSV } of heads) {
    await tryRead(builder, { file, packageName }, () => {
      if (headOf.has(name)) throw new Error(`package ${packageName} lists channel ${name} twice. Keep one`);
      if (!candidates.has(currentCSV)) {
        const choice = candidates.size > 0 ? `, or name ${listOf(candidates.keys(), 'or')}` : '';
        throw new Error(
          `package ${packageName}, channel ${name}: its currentCSV ${currentCSV} is missing. Add it${choice}`,
        );
      }
      headOf.set(name, currentCSV);
    });
  }
  const entriesIn = (channel: string): ChannelEntry[] => {
    const head = candidates.get(headOf.get(channel) ?? '');
    return head ? statedEntriesOf([head], candidates) : [];
  };
  const names = new Set(headOf.keys().flatMap((channel) => entriesIn(channel).map(({ name }) => name)));
  const reached = [...names].flatMap((name) => candidates.get(name) ?? []);
  const members = new Map<string, AddedBundle>();
  for (const { bundle } of reached) {
    const added = await tryRead(builder, { file: bundle.file, packageName }, () =>
      addBundle(builder, packageName, bundle),
    );
    if (added) members.set(added.name, added);
  }
  const defaultChannel = stated || (heads.length === 1 ? heads[0]?.name : undefined) || '';
  addPackage(builder, { name: packageName, file, defaultChannel, channels: [...headOf.keys()], entriesIn, members });
  return reached;
}
