import { readFile } from 'node:fs/promises';
import { IMAGE_NODE_FLAGS, messageOf } from '@ballast/framework';
import { formatDocuments } from '@ballast/framework/yaml';
import {
  createLayer,
  dockerKeychain,
  type ImageRecipe,
  type Platform,
  pullImage,
  type PullOptions,
  pushImage,
  type RemoteImage,
} from '@ballast/oci';
import { bundleAnnotations, CATALOG_FOLDER, CATALOG_FOLDER_LABEL, type CatalogObject } from '@ballast/olm-api';
import { bundleFilesOf, placeOf } from './bundle.ts';
import type { Installable } from './manifests.ts';
import type { Program } from './program.ts';

/** The official Node image. */
export const DEFAULT_BASE = 'docker.io/library/node:24-slim';
const USER = '1001';

/** A command has nothing else to do, so it sits out a registry's pause if that is short enough. */
function registryOptions(signal: AbortSignal | undefined): PullOptions {
  return { keychain: dockerKeychain(), maxWaitMs: 60_000, signal };
}

/** The base image for each platform. */
export async function pullBases(
  reference: string,
  platforms: readonly Platform[],
  signal?: AbortSignal,
): Promise<RemoteImage[]> {
  const pull = async (platform: Platform): Promise<RemoteImage> => {
    const base = await pullImage(reference, { ...registryOptions(signal), platforms: [platform] });
    if (base.platform.architecture !== platform.architecture)
      throw new Error(`It is not built for ${platform.architecture}`);
    return base;
  };
  return Promise.all(platforms.map(pull)).catch((cause: unknown) => {
    throw new Error(`Cannot read the base image ${reference}: ${messageOf(cause)}. Name another with --base-image.`, {
      cause,
    });
  });
}

/** Pushes with the user's Docker logins, and returns the digest. */
export function push(reference: string, recipes: ImageRecipe | ImageRecipe[], signal?: AbortSignal): Promise<string> {
  return pushImage(reference, recipes, registryOptions(signal)).catch((cause: unknown) => {
    throw new Error(`Cannot push ${reference}: ${messageOf(cause)}`, { cause });
  });
}

/** An operator's image on each base: one more layer, which holds its bundle. With no base it cannot run. */
export async function operatorImage(
  { file, definition: { program } }: Program,
  bases: readonly RemoteImage[],
): Promise<ImageRecipe[]> {
  const [path, command] = [`opt/ballast/${program}.mjs`, `usr/local/bin/${program}`];
  const script = await readFile(file, 'utf8');
  // Manifests set `command`, which bypasses the entry point, so Node's two flags need another way in. A `#!` line
  // takes only one flag, and NODE_OPTIONS allows only the other.
  const [option, flag] = IMAGE_NODE_FLAGS;
  const recipeOn = async (base?: RemoteImage): Promise<ImageRecipe> => {
    // A distroless image has no shell, and names its Node only as its entry point.
    const node = base?.config.Entrypoint?.find((word) => /^\/\S*\/node$/.test(word));
    const layer = await createLayer([
      { path, content: node ? script.replace(/^#!.*/, () => `#!${node} ${flag}`) : script, mode: 0o755 },
      node
        ? { path: command, symlink: `/${path}` }
        : { path: command, content: `#!/bin/sh\nexec node ${flag} /${path} "$@"\n`, mode: 0o755 },
    ]);
    const Env = withNodeOption(base?.config.Env ?? [], option);
    return { base, layers: [layer], config: { Entrypoint: [program], Cmd: [], Env, User: USER } };
  };
  return Promise.all(bases.length > 0 ? bases.map(recipeOn) : [recipeOn()]);
}

/** The base's own options come last, and so win. */
function withNodeOption(env: readonly string[], option: string): string[] {
  const prefix = 'NODE_OPTIONS=';
  const own = env.findLast((entry) => entry.startsWith(prefix))?.slice(prefix.length) ?? '';
  return [...env.filter((entry) => !entry.startsWith(prefix)), `${prefix}${option} ${own}`.trim()];
}

/** The bundle image of an operator that runs from `image`. */
export async function bundleImage(definition: Installable, image: string): Promise<ImageRecipe> {
  const entries = [...bundleFilesOf(definition, image)].map(([path, content]) => ({ path, content }));
  return { layers: [await createLayer(entries)], config: { Labels: bundleAnnotations(placeOf(definition)) } };
}

/** A catalog image. It holds only the catalog's files, and no server. */
export async function catalogImage(objects: readonly CatalogObject[]): Promise<ImageRecipe> {
  const layer = await createLayer([
    { path: `${CATALOG_FOLDER.slice(1)}/catalog.yaml`, content: formatDocuments(objects) },
  ]);
  return { layers: [layer], config: { Labels: { [CATALOG_FOLDER_LABEL]: CATALOG_FOLDER } } };
}
