// The checks that loading leaves out, because they read every manifest or compare every pair of entries.
import { messageOf, z } from '@ballast/framework';
import { parseReference } from '@ballast/oci';
import type { ChannelEntry } from '@ballast/olm-api';
import { listOf } from '../../model/text.ts';
import { inlineObjectsOf } from './bundle-content.ts';
import { edgeFrom, headsOf } from './channel.ts';
import type { Bundle, Catalog, Channel, Package, Problem } from './model.ts';

const imagesSchema = z.object({ relatedImages: z.array(z.object({ image: z.string() })).nullish() });

/** Every problem of a catalog. */
export function validate({ packages, problems }: Catalog): Problem[] {
  const found = [...packages.values()].flatMap((owner) => {
    const invalid = (file: string, message: string): Problem => ({
      severity: 'invalid',
      file,
      packageName: owner.name,
      message: `package ${owner.name}, ${message}`,
    });
    return [
      ...[...owner.channels.values()].flatMap((channel) =>
        ambiguities(channel, owner).map((fault) => invalid(channel.file, `channel ${channel.name}: ${fault}`)),
      ),
      ...[...owner.bundles.values()].flatMap((bundle) =>
        contentFaults(bundle).map(({ severity, message }) => ({
          ...invalid(bundle.file, `bundle ${bundle.name}: ${message}`),
          severity,
        })),
      ),
    ];
  });
  return [...problems, ...found];
}

/** Of several entries that upgrade a version, the one nearest the head is its successor. These are the ties. */
function ambiguities({ entries, installable }: Channel, { bundles }: Package): string[] {
  const distances = distancesFromHead(entries);
  const named = new Set(entries.flatMap(({ name, replaces, skips }) => [name, replaces ?? '', ...(skips ?? [])]));
  // The path has an order, so there is no tie on it.
  const settled = new Set([
    '',
    ...installable.flatMap(({ name, replaces, skips }) => [name, replaces, ...(skips ?? [])]),
  ]);
  return [...named.difference(settled)].flatMap((name) => {
    const upgrades = (entry: ChannelEntry): boolean => {
      try {
        return edgeFrom({ name, version: bundles.get(name)?.version ?? '' }, entry) !== undefined;
      } catch {
        // A malformed skipRange has a report of its own.
        return false;
      }
    };
    if (installable.some(upgrades)) return [];
    const successors = entries.filter((entry) => distances.has(entry.name) && upgrades(entry));
    const nearest = Math.min(...successors.map((entry) => distances.get(entry.name) ?? 0));
    const tied = new Set(successors.map((entry) => entry.name).filter((one) => distances.get(one) === nearest));
    const remedy = 'are equally near a head. Have one of them replace the others';
    return tied.size > 1 ? [`${name} has an ambiguous successor: ${listOf(tied)} ${remedy}`] : [];
  });
}

function distancesFromHead(entries: readonly ChannelEntry[]): Map<string, number> {
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const distances = new Map(headsOf(entries).map(({ name }) => [name, 0]));
  for (const [name, distance] of distances) {
    const { replaces, skips } = byName.get(name) ?? {};
    for (const older of [replaces ?? '', ...(skips ?? [])])
      if (!distances.has(older)) distances.set(older, distance + 1);
  }
  return distances;
}

function contentFaults(bundle: Bundle): Pick<Problem, 'severity' | 'message'>[] {
  const faults: Pick<Problem, 'severity' | 'message'>[] = [];
  const check = (severity: Problem['severity'], test: () => unknown): void => {
    try {
      test();
    } catch (error) {
      faults.push({ severity, message: messageOf(error) });
    }
  };
  check('invalid', () => {
    const related = imagesSchema.parse(bundle.read()).relatedImages ?? [];
    for (const image of new Set([bundle.image, ...related.map((entry) => entry.image)])) {
      // Published bundles list artifacts such as WebAssembly modules in this way. OLM never pulls those.
      const isArtifact = image !== bundle.image && image?.startsWith('oci://');
      if (image) check(isArtifact ? 'warning' : 'invalid', () => parseReference(image));
    }
    const csv = bundle.inline ? inlineObjectsOf(bundle).csv.metadata.name : bundle.name;
    if (csv !== bundle.name) throw new Error(`its CSV is named ${csv}. Make the two names agree`);
  });
  return faults;
}
