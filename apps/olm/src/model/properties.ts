import { parseJson, z } from '@ballast/framework';
import { type ClusterServiceVersion, propertySchema } from '@ballast/olm-api';
import { type Capabilities, CapabilityReader } from './capabilities.ts';
import { apiPropertiesOf } from './csv-apis.ts';

const ANNOTATION = 'operatorframework.io/properties';
const annotationSchema = z.object({ properties: z.array(propertySchema) });

const known = new WeakMap<ClusterServiceVersion, Capabilities>();

/** The annotation in which an installed CSV keeps its bundle's properties, and so its package. */
export function propertiesAnnotation({ propertiesJson }: Capabilities): Record<string, string> {
  return { [ANNOTATION]: `{"properties":${propertiesJson}}` };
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

function read({ metadata: { name, annotations }, spec }: ClusterServiceVersion): Capabilities {
  const reader = new CapabilityReader();
  try {
    return reader.read(name, annotationSchema.parse(parseJson(annotations?.[ANNOTATION] ?? '')).properties);
  } catch {
    return { ...reader.read(name, apiPropertiesOf(spec)), version: spec.version ?? '' };
  }
}
