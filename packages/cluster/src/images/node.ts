import type { ImageRecipe } from '@ballast/oci';
import { busyboxImage, IMAGE_PATH } from './busybox.ts';
import { copyOf, librariesOf } from './host-files.ts';
import { cachedLayer } from './layer-cache.ts';

/** Stands in for the official Node image: the Node that runs this code, at the same path. */
export async function nodeImage(): Promise<ImageRecipe> {
  const node = await cachedLayer(`node-${process.version}`, 'a Node image', async () => [
    await copyOf(process.execPath, 'usr/local/bin/node'),
    ...(await librariesOf([process.execPath])),
  ]);
  return { layers: [...(await busyboxImage()).layers, node], config: { Cmd: ['node'], Env: [IMAGE_PATH] } };
}
