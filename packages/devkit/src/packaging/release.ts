import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { OperatorDefinition } from '@ballast/framework';
import { createLayer, type ImageRecipe, type RemoteImage } from '@ballast/oci';
import { catalogObjectsOf, hasBundle, type Images } from './bundle.ts';
import { deployFiles, syncFolder } from './deploy-folder.ts';
import { bundleImage, catalogImage, operatorImage, push } from './images.ts';
import type { Program } from './program.ts';

/** Pushes an image under a name, and returns the reference by which a cluster pulls exactly that one. */
type Publish = (name: string, recipes: ImageRecipe | ImageRecipe[]) => Promise<string>;

/** Publishes each operator's image and bundle. The catalog that lists them is left to the caller. */
export async function publishPrograms(
  programs: readonly Program[],
  bases: readonly RemoteImage[],
  publish: Publish,
): Promise<{ imagesOf: (definition: OperatorDefinition) => Images; catalog: ImageRecipe }> {
  const published = new Map<string, Images>();
  for (const program of programs) {
    const { definition } = program;
    const { program: name, version } = definition;
    const operator = await publish(`${name}:${version}`, await operatorImage(program, bases));
    const bundle = hasBundle(definition)
      ? await publish(`${name}-bundle:${version}`, await bundleImage(definition, operator))
      : '';
    published.set(name, { operator, bundle });
  }
  const imagesOf = ({ program }: OperatorDefinition): Images => {
    const images = published.get(program);
    if (!images) throw new Error(`${program} was not published`);
    return images;
  };
  const listed = programs.map(({ definition }) => definition).filter(hasBundle);
  return { imagesOf, catalog: await catalogImage(listed.flatMap((one) => catalogObjectsOf(one, imagesOf(one)))) };
}

/** Returns the references of all that it pushed. */
export async function release(
  programs: readonly Program[],
  bases: readonly RemoteImage[],
  { registry, output, catalog: catalogName }: Record<'registry' | 'output' | 'catalog', string>,
): Promise<string[]> {
  const pushed: string[] = [];
  const publish: Publish = async (name, recipes) => {
    const reference = `${registry}/${name}@${await push(`${registry}/${name}`, recipes)}`;
    pushed.push(reference);
    return reference;
  };
  const { imagesOf, catalog } = await publishPrograms(programs, bases, publish);
  const definitions = programs.map(({ definition }) => definition);
  const files = deployFiles(definitions, imagesOf);
  await syncFolder(output, files);
  for (const { program, version } of definitions) {
    const entries = [...files]
      .filter(([path]) => path.startsWith(`${program}/chart/`))
      .map(([path, content]) => ({ path: path.replace('/chart/', '/'), content }));
    // A packaged chart has a layer's format: a gzipped tar.
    await pipeline((await createLayer(entries)).open(), createWriteStream(join(output, `${program}-${version}.tgz`)));
  }
  // The catalog goes last: clusters that poll `latest` upgrade at once, and need every image to be there.
  // A pre-release does not move that tag.
  const version = definitions.find(hasBundle)?.version;
  if (version)
    for (const tag of version.includes('-') ? [version] : [version, 'latest'])
      await publish(`${catalogName}:${tag}`, catalog);
  return pushed;
}
