import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Layer, loadLayer, saveLayer, type TarEntry } from '@ballast/oci';
import { cached } from '../tools/cache.ts';

/** A layer that is built once. `build` gets an empty folder for the files that it makes. */
export async function cachedLayer(
  name: string,
  what: string,
  build: (folder: string) => Promise<TarEntry[]>,
): Promise<Layer> {
  const folder = await cached(`layer-${name}`, what, async (target) => {
    await mkdir(target);
    await saveLayer(await build(target), join(target, 'layer.tar'));
  });
  return loadLayer(join(folder, 'layer.tar'));
}
