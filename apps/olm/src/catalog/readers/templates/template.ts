// What a kind of template must give. ./render.ts lists the kinds.
import { messageOf, z } from '@ballast/framework';
import { parseReference } from '@ballast/oci';
import type { AddedBundle } from '../formats/convert.ts';
import { namesRegistry } from '../formats/bundle-image.ts';

/** A bundle that has been read from its image. */
export interface PulledBundle extends AddedBundle {
  packageName: string;
  image: string;
}

export interface Template {
  /** The bundle images to read. */
  images: string[];
  /** The packages that it is for, if that is known without the images. */
  packages: string[];
  /** The catalog's objects, other than its bundles. */
  objectsWith(bundles: readonly PulledBundle[]): Record<string, unknown>[];
}

export const imageSchema = z.string().superRefine((image, context) => {
  try {
    parseReference(image);
    if (!namesRegistry(image)) throw new Error(`${image} has no registry. Start with one, such as docker.io/`);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});
