// A plan that fails reads its bundles again every 30 s, which would spend a registry's pull quota within the hour.
import { formatJson } from '@ballast/framework';
import type { BundleObjects } from '@ballast/olm-api';
import type { Bundle } from '../content/model.ts';
import type { Share } from '../content/shares.ts';
import { readBundleImage } from '../readers/image.ts';
import type { RegistryAccess } from './access.ts';
import { FailedRead } from './failed-read.ts';

interface BundleImage {
  digest: string;
  objects: BundleObjects;
}

const KEEP_MS = 2 * 60_000;
/** Of JSON, for all kept bundles together. As objects they may take 20 times that. */
const MAX_KEPT_LENGTH = 3 * 2 ** 20;

// A `Bundle` belongs to one CatalogSource, so no tenant gets what another's login has read.
const failures = new WeakMap<Bundle, FailedRead>();
const kept = new Map<Bundle, BundleImage & { length: number; expiry: NodeJS.Timeout }>();

/** Reads a bundle's image. One that was read a moment ago is only checked with the registry. */
export async function pullBundle(
  bundle: Bundle,
  reference: string,
  access: RegistryAccess,
  share: Share,
): Promise<BundleImage> {
  const failure = failures.get(bundle) ?? new FailedRead();
  failures.set(bundle, failure);
  const known = kept.get(bundle) ?? failure.standing;
  const image = await access.pullIfChanged(reference, known);
  if ('error' in image) throw image.error;
  if ('objects' in image) {
    kept.get(bundle)?.expiry.refresh();
    return image;
  }
  drop(bundle);
  const read = {
    digest: image.digest,
    objects: await failure.attempt(image.digest, () => readBundleImage(image, share)),
  };
  keep(bundle, read);
  return read;
}

function keep(bundle: Bundle, image: BundleImage): void {
  drop(bundle);
  const { length } = formatJson(image.objects);
  if (kept.values().reduce((sum, one) => sum + one.length, length) > MAX_KEPT_LENGTH) return;
  // A copy, since a string from the YAML parser keeps its whole file in memory.
  kept.set(bundle, { ...structuredClone(image), length, expiry: setTimeout(drop, KEEP_MS, bundle).unref() });
}

function drop(bundle: Bundle): void {
  clearTimeout(kept.get(bundle)?.expiry);
  kept.delete(bundle);
}
