// `olm.template.basic`: the objects of a file-based catalog, in which each bundle is only the name of its image.
import { z } from '@ballast/framework';
import { parseFailFast } from '../../../model/parse-fail-fast.ts';
import { anyCase } from './any-case.ts';
import { imageSchema, type Template } from './template.ts';

/** Only spells these keys as a catalog does. Their values are checked with the rest of the catalog. */
const keys = (...names: string[]): Record<string, z.ZodType> =>
  Object.fromEntries(names.map((name) => [name, z.unknown().optional()]));
const fields = (shape: Record<string, z.ZodType>): z.ZodType<Record<string, unknown>> => anyCase(z.looseObject(shape));

const properties = z.array(fields(keys('type', 'value'))).nullish();
const OBJECTS = new Map([
  [
    'olm.package',
    fields({
      ...keys('schema', 'name', 'defaultChannel', 'description'),
      icon: fields(keys('base64data', 'mediatype')).nullish(),
      properties,
    }),
  ],
  [
    'olm.channel',
    fields({
      ...keys('schema', 'name', 'package'),
      entries: z.array(fields(keys('name', 'replaces', 'skips', 'skipRange'))).nullish(),
      properties,
    }),
  ],
  [
    'olm.deprecations',
    fields({
      ...keys('schema', 'package'),
      entries: z.array(fields({ ...keys('message'), reference: fields(keys('schema', 'name')) })).nullish(),
    }),
  ],
]);

const FROM_IMAGE = 'it is read from the image. Remove it';
const bundleSchema = anyCase(
  z.object({
    image: imageSchema,
    package: z.string().max(0, FROM_IMAGE).nullish(),
    properties: z.array(z.unknown()).max(0, FROM_IMAGE).nullish(),
    relatedImages: z.array(z.unknown()).max(0, FROM_IMAGE).nullish(),
  }),
);

const templateSchema = anyCase(z.object({ entries: z.array(anyCase(z.looseObject({ schema: z.string().min(1) }))) }));

export function basicTemplate(document: unknown): Template {
  const [images, objects] = [new Array<string>(), new Array<Record<string, unknown>>()];
  for (const [index, entry] of parseFailFast(templateSchema, document).entries.entries()) {
    const [known, subject] = [OBJECTS.get(entry.schema), `entries[${index}]`];
    if (entry.schema === 'olm.bundle') images.push(parseFailFast(bundleSchema, entry, subject).image);
    else objects.push(known ? parseFailFast(known, entry, subject) : entry);
  }
  const packages = objects.filter(({ schema }) => schema === 'olm.package').map(({ name }) => String(name));
  return { images, packages, objectsWith: () => objects };
}
