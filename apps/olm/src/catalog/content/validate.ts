// The checks that loading leaves out, because they read every manifest or compare every pair of entries.
import { messageOf, z } from '@ballast/framework';
import { parseReference } from '@ballast/oci';
import type { ChannelEntry } from '@ballast/olm-api';
import { listOf } from '../../model/text.ts';
import { inlineObjectsOf } from './bundle-content.ts';
import { edgeFrom, headsOf, predecessorsOf } from './channel.ts';
import type { Bundle, Catalog, Channel, Package, Problem } from './model.ts';

const imagesSchema = z.object({ relatedImages: z.array(z.object({ image: z.string() })).nullish() });

/** Every problem of a catalog. */
export function validate({ packages, problems }: Catalog): Problem[] {
  const found = [...problems];
  for (const owner of packages.values()) {
    const report = (severity: Problem['severity'], file: string, message: string): void =>
      void found.push({ severity, file, packageName: owner.name, message: `package ${owner.name}, ${message}` });
    for (const channel of owner.channels.values())
      for (const fault of ambiguities(channel, owner))
        report('invalid', channel.file, `channel ${channel.name}: ${fault}`);
    for (const bundle of owner.bundles.values())
      checkContent(bundle, (severity, fault) => report(severity, bundle.file, `bundle ${bundle.name}: ${fault}`));
  }
  return found;
}

/** A version's successor is the entry nearest the head that upgrades it. Reports each version that has two. */
function ambiguities({ entries, installable }: Channel, { bundles }: Package): string[] {
  const distances = distancesFromHead(entries);
  const namesIn = (some: ChannelEntry[]): Set<string> =>
    new Set(some.flatMap((one) => [one.name, ...predecessorsOf(one)]));
  // The head's path has an order, so whatever an entry on it upgrades has no tie.
  return [...namesIn(entries).difference(namesIn(installable).add(''))].flatMap((name) => {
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
    for (const older of predecessorsOf(byName.get(name) ?? {}))
      if (!distances.has(older)) distances.set(older, distance + 1);
  }
  return distances;
}

function checkContent(bundle: Bundle, report: (severity: Problem['severity'], fault: string) => void): void {
  const check = (severity: Problem['severity'], test: () => unknown): void => {
    try {
      test();
    } catch (error) {
      report(severity, messageOf(error));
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
}
