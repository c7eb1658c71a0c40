// A PackageManifest describes the head of each channel, and the package server makes it in one piece.
import { messageOf } from '@ballast/framework';
import { ReadBudget, ReadLimitError, type ReadLimits } from '@ballast/framework/yaml';
import { inlineObjectsOf, propertiesOf } from './bundle-content.ts';
import { CatalogLimitError } from './limit-error.ts';
import type { Bundle, Package } from './model.ts';

const HEADS_LIMITS: ReadLimits = { bytes: 64 * 2 ** 20, depth: 200, values: 1_600_000 };
/** Each head is a CSV and the package's own description, so this many cannot pass the limits. */
const FEW_CHANNELS = 8;

export function hasManyChannels({ channels }: Package): boolean {
  return channels.size > FEW_CHANNELS;
}

/** Throws if the descriptions of a package's heads are too large together. A head counts once for each channel. */
export function checkHeadSizes({ name, definition, channels, bundles }: Package): void {
  const budget = new ReadBudget(HEADS_LIMITS);
  const own = definition?.read();
  const heads = [...channels.values()].flatMap(({ installable }) => bundles.get(installable[0]?.name ?? '') ?? []);
  for (const [head, times] of Map.groupBy(heads, (one) => one)) {
    const description = descriptionOf(head);
    try {
      budget.charge(times.flatMap(() => (head.inline ? [description] : [description, own])));
    } catch (error) {
      if (!(error instanceof ReadLimitError)) throw error;
      const subject = `The description of the channels' heads of package ${name.slice(0, 253)} is too large`;
      throw new CatalogLimitError(`${subject}: ${messageOf(error)}.`).in(head.file);
    }
  }
}

/** One that cannot be read is not shown. */
function descriptionOf(head: Bundle): unknown {
  try {
    return head.inline
      ? inlineObjectsOf(head).csv
      : propertiesOf(head).find(({ type }) => type === 'olm.csv.metadata')?.value;
  } catch {
    return undefined;
  }
}
