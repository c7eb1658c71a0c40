// The fields of a CSV that a catalog needs. The API server validates the rest when the CSV is installed.
import { isList, isRecord, type Manifest, z } from '@ballast/framework';
import { checkCsvSize, type Property } from '@ballast/olm-api';
import { parseFailFast } from './parse-fail-fast.ts';
import type { Api } from './requirement.ts';

const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const crd = z.object({ name: z.string(), version: z.string(), kind: z.string() });
const apiService = z.object({ group: z.string(), version: z.string(), kind: z.string() });
const containers = list(z.object({ image: z.string().nullish() }));
const pod = z.object({ containers, initContainers: containers });
const deployments = list(z.object({ spec: z.object({ template: z.object({ spec: pod }) }) }));

const apisSchema = z.object({
  customresourcedefinitions: z.object({ owned: list(crd), required: list(crd) }).nullish(),
  apiservicedefinitions: z.object({ owned: list(apiService), required: list(apiService) }).nullish(),
});

const csvSchema = z.object({
  metadata: z.object({
    name: z.string(),
    annotations: z.object({ 'olm.skipRange': z.string().nullish(), 'olm.properties': z.string().nullish() }).nullish(),
  }),
  spec: apisSchema.extend({
    version: z.string(),
    release: z.string().nullish(),
    replaces: z.string().nullish(),
    skips: list(z.string()),
    description: z.string().optional().catch(undefined),
    icon: list(z.object({ base64data: z.string(), mediatype: z.string() })).catch([]),
    relatedImages: list(z.object({ name: z.string().catch(''), image: z.string() })).catch([]),
    install: z.object({ spec: z.object({ deployments }) }).catch({ spec: { deployments: [] } }),
  }),
});

export type CsvFacts = z.output<typeof csvSchema>;

export function readCsv(csv: Manifest): CsvFacts {
  const subject = `ClusterServiceVersion ${csv.metadata.name}`;
  checkCsvSize(csv, subject);
  return parseFailFast(csvSchema, csv, subject);
}

/** Whether {@link readCsv} dropped malformed `relatedImages`. A mirror of the catalog would then lack them. */
export function losesImages({ spec }: Manifest, facts: CsvFacts): boolean {
  const listed = isRecord(spec) ? (spec.relatedImages ?? []) : [];
  return !isList(listed) || listed.length > facts.spec.relatedImages.length;
}

/** The `olm.gvk` and `olm.gvk.required` properties that a CSV's spec implies. */
export function apiPropertiesOf(spec: unknown): Property[] {
  const { customresourcedefinitions: crds, apiservicedefinitions: services } = apisSchema.parse(spec);
  const apis = (side: 'owned' | 'required'): Api[] => [
    ...(crds?.[side] ?? []).map(({ name, version, kind }) => ({ group: name.replace(/^[^.]*\./, ''), version, kind })),
    ...(services?.[side] ?? []),
  ];
  return [
    ...apis('owned').map((value) => ({ type: 'olm.gvk', value })),
    ...apis('required').map((value) => ({ type: 'olm.gvk.required', value })),
  ];
}

/** The images that a CSV lists, and those of its Deployments. */
export function imagesOf({ spec }: CsvFacts): { name: string; image: string }[] {
  const pods = spec.install.spec.deployments.map((deployment) => deployment.spec.template.spec);
  const used = pods.flatMap((one) => [...one.initContainers, ...one.containers]).map(({ image }) => image ?? '');
  const unlisted = new Set(used).difference(new Set(['', ...spec.relatedImages.map(({ image }) => image)]));
  return [...spec.relatedImages, ...[...unlisted].map((image) => ({ name: '', image }))];
}

const crdSchema = z.object({
  kind: z.literal('CustomResourceDefinition'),
  spec: z.object({
    group: z.string(),
    names: z.object({ kind: z.string() }),
    version: z.string().nullish(),
    versions: list(z.object({ name: z.string() })),
  }),
});

/** The APIs that a CRD of either API version defines. Any other object has none. */
export function apisOfCrd(object: Manifest): Api[] {
  if (!crdSchema.validate(object)) return [];
  const { spec } = crdSchema.parse(object);
  const versions = new Set([...spec.versions.map(({ name }) => name), ...(spec.version ? [spec.version] : [])]);
  return [...versions].map((version) => ({ group: spec.group, version, kind: spec.names.kind }));
}
