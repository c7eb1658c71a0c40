import { type Manifest, parseJson, z } from '@ballast/framework';
import { type ClusterServiceVersion, propertySchema } from '@ballast/olm-api';
import { type Capabilities, CapabilityReader } from './capabilities.ts';
import { apiPropertiesOf } from './csv-apis.ts';

export const PROPERTIES = 'operatorframework.io/properties';
const annotationSchema = z.object({ properties: z.array(propertySchema) });

const known = new WeakMap<ClusterServiceVersion, Capabilities>();

/** The annotation in which an installed CSV keeps its bundle's properties, and so its package. */
export function propertiesAnnotation({ propertiesJson }: Capabilities): Record<string, string> {
  return { [PROPERTIES]: `{"properties":${propertiesJson}}` };
}

/**
 * What a CSV provides and requires. For one that was applied by hand, that is read from its spec, and it has no
 * package.
 */
export function capabilitiesOf(csv: ClusterServiceVersion): Capabilities {
  const found = known.get(csv) ?? read(csv);
  known.set(csv, found);
  return found;
}

/** The package that a CSV's annotation names, before the API server has read the rest. */
export function annotatedPackageOf(metadata: Manifest['metadata']): string | undefined {
  return annotated(metadata)?.packageName || undefined;
}

function read({ metadata, spec }: ClusterServiceVersion): Capabilities {
  const fromSpec = (): Capabilities => new CapabilityReader().read(metadata.name, apiPropertiesOf(spec));
  return annotated(metadata) ?? { ...fromSpec(), version: spec.version ?? '' };
}

function annotated({ name, annotations }: Manifest['metadata']): Capabilities | undefined {
  try {
    const { properties } = annotationSchema.parse(parseJson(annotations?.[PROPERTIES] ?? ''));
    return new CapabilityReader().read(name, properties);
  } catch {
    return undefined;
  }
}
