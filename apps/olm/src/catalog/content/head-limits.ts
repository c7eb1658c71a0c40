// A PackageManifest holds the CSV of each channel's head, and is built in one piece. A huge one would exhaust the heap.
import { messageOf } from '@ballast/framework';
import { ReadBudget, ReadLimitError, type ReadLimits } from '@ballast/framework/yaml';
import { csvMetadataOf, inlineObjectsOf } from './bundle-content.ts';
import { headBundle } from './channel.ts';
import { CatalogLimitError } from './limit-error.ts';
import type { Bundle, Package } from './model.ts';

const HEADS_LIMITS: ReadLimits = { bytes: 64 * 2 ** 20, depth: 200, values: 1_600_000 };
/** A CSV and a package's description have limits of their own, so this many heads always fit. */
export const FEW_CHANNELS = 8;

/** Throws if the descriptions of a package's heads are too large together. A head counts once for each channel. */
export function checkHeadSizes(owner: Package): void {
  const { name, definition, channels } = owner;
  const budget = new ReadBudget(HEADS_LIMITS);
  const own = definition?.read();
  const heads = [...channels.values()].flatMap((channel) => headBundle(owner, channel) ?? []);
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

/** An unreadable description is never served, so it counts as empty. */
function descriptionOf(head: Bundle): unknown {
  try {
    return head.inline ? inlineObjectsOf(head).csv : csvMetadataOf(head);
  } catch {
    return undefined;
  }
}
