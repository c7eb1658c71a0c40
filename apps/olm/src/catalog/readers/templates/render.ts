// Turns templates, which name bundle images, into the objects of a file-based catalog.
import { fieldsOf, messageOf } from '@ballast/framework';
import type { RemoteImage } from '@ballast/oci';
import { mapConcurrent } from '../../../model/map-concurrent.ts';
import { listOf } from '../../../model/text.ts';
import type { CatalogBuilder } from '../../content/builder.ts';
import { CatalogLimitError } from '../../content/limit-error.ts';
import type { StoredObject } from '../../content/model.ts';
import { schemaOf } from '../files/guess-content.ts';
import { tryRead } from '../files/try-read.ts';
import type { AnnotatedBundle } from '../formats/bundle-folder.ts';
import { readAnnotatedImage } from '../formats/bundle-image.ts';
import { convertBundle } from '../formats/convert.ts';
import { basicTemplate } from './basic.ts';
import { semverTemplate } from './semver.ts';
import type { PulledBundle, Template } from './template.ts';

export type Pull = (reference: string) => Promise<RemoteImage>;

const MAX_IMAGES = 10_000;

const KINDS = new Map([
  ['olm.template.basic', basicTemplate],
  ['olm.semver', semverTemplate],
]);

/**
 * Adds a tree's templates, once the rest of it is read. Only the command line gives `pull`: in a cluster, a catalog's
 * content must not choose the hosts that OLM calls while it loads.
 */
export async function addTemplates(
  builder: CatalogBuilder,
  templates: readonly StoredObject[],
  pull: Pull | undefined,
): Promise<void> {
  const present = builder.imagesByPackage();
  for (const stored of templates) {
    const [{ file }, document] = [stored, fieldsOf(stored.read())];
    const leaveAsItIs = (reason: string): void => {
      builder.add(document, file);
      const severity = present.size > 0 ? 'warning' : 'unreadable';
      builder.report({ severity, file, message: `the template is not rendered, since ${reason}` });
    };
    await tryRead(builder, { file }, async () => {
      const parse = KINDS.get(schemaOf(document));
      if (!pull) return leaveAsItIs('it is in an image. Put the output of `olm catalog render` there');
      if (!parse)
        return leaveAsItIs(`only ${listOf(KINDS.keys())} are read. Correct its schema, or render it with opm`);
      const template = parse(document);
      // Maintainers keep a template beside what it was rendered to. Both together would define everything twice.
      const packageOf = (image: string): Promise<string> => withBundle(builder, image, pull, (one) => one.packageName);
      if (present.size > 0 && (await isRenderedIn(present, template, packageOf)))
        return leaveAsItIs('other files have its package. To render it, name it alone');
      await addTemplate(builder, template, file, pull);
    });
  }
}

/** It reads an image only if neither a name nor an image that the catalog already has can tell. */
async function isRenderedIn(
  present: ReadonlyMap<string, readonly (string | undefined)[]>,
  { packages, images: [image] }: Template,
  packageOf: (image: string) => Promise<string>,
): Promise<boolean> {
  if (packages.length > 0 || !image) return packages.some((name) => present.has(name));
  return present.values().some((images) => images.includes(image)) || present.has(await packageOf(image));
}

/** Adds all of it or nothing. With a bundle missing, the others would get edges that pass over it. */
async function addTemplate(builder: CatalogBuilder, template: Template, file: string, pull: Pull): Promise<void> {
  if (template.images.length > MAX_IMAGES)
    throw new Error(`it lists more than the limit of ${MAX_IMAGES} images. Split it`);
  const bundles = await mapConcurrent(template.images, (image) => pullBundle(builder, image, file, pull));
  for (const object of template.objectsWith(bundles)) builder.add(object, file);
  for (const { stored } of bundles) builder.add(fieldsOf(stored.read()), stored.file);
}

async function pullBundle(
  builder: CatalogBuilder,
  image: string,
  file: string,
  pull: Pull,
): Promise<PulledBundle & { stored: StoredObject }> {
  return withBundle(builder, image, pull, ({ omissions, ...found }) => {
    // A string from the YAML parser is a slice of its file, and would keep all of that in memory.
    const [packageName, place] = [structuredClone(found.packageName), `${file}, image ${image}`];
    for (const { file: path, message } of omissions)
      builder.report({ severity: 'warning', packageName, file: `${place}, ${path}`, message });
    const { document, member } = convertBundle(builder, packageName, { ...found, file: place, image });
    return { ...member, packageName, image, stored: builder.stash(document, place) };
  });
}

/** The bundle's manifests count as in memory until `use` returns. Any error names the image. */
async function withBundle<T>(
  { usage }: CatalogBuilder,
  image: string,
  pull: Pull,
  use: (bundle: AnnotatedBundle) => T,
): Promise<T> {
  using memory = usage.memory.child();
  try {
    return use(await readAnnotatedImage(await pull(image), { usage, memory }));
  } catch (cause) {
    if (cause instanceof CatalogLimitError) throw cause;
    throw new Error(`the image ${image} cannot be read as a bundle: ${messageOf(cause)}`, { cause });
  }
}
