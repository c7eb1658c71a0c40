// The options of a CRD that name its fields. The API server takes a scale whose paths lead nowhere, and fails only later.
import { fieldsOf, isRecord, itemsOf } from '../values/json.ts';
import type { StructuralSchema } from './keywords.ts';

/** Where the scale subresource finds its values. */
export interface Scale {
  /** The wanted number, such as `.spec.replicas`. It must be required, or have a default. */
  specReplicasPath: `.spec.${string}`;
  /** The number of pods that there are, such as `.status.replicas`. */
  statusReplicasPath: `.status.${string}`;
  /** The pods' selector as `formatSelector` writes it, such as `.status.selector`. An autoscaler needs it. */
  labelSelectorPath?: `.${'spec' | 'status'}.${string}`;
}

const MAX_SELECTABLE = 8;

interface Wanted {
  /** Names the option in errors. */
  option: string;
  under: readonly string[];
  types: readonly string[];
}

/** Throws unless `path` leads to a fitting field. Returns whether every object has that field. */
function checkPath(path: string, root: StructuralSchema, { option, under, types }: Wanted): boolean {
  const refusal = (problem: string): Error => new Error(`${option} is ${path}, ${problem}`);
  if (!under.some((part) => path.startsWith(`.${part}.`)))
    throw refusal(`but must start with .${under.join('. or .')}.`);
  let [schema, isAlwaysSet] = [root, true];
  for (const name of path.split('.').slice(1)) {
    const fields = fieldsOf(schema.properties);
    const field = Object.hasOwn(fields, name) ? fields[name] : schema.additionalProperties;
    if (!isRecord(field)) throw refusal(`but the schema has no field ${name} there. Name a field that is in no list`);
    isAlwaysSet &&= !field.nullable && (field.default !== undefined || itemsOf(schema.required).includes(name));
    schema = field;
  }
  if (!types.includes(String(schema.type))) throw refusal(`but must name a field of type ${types.join(' or ')}`);
  return isAlwaysSet;
}

export function scaleOf(scale: Scale, root: StructuralSchema, kind: string): Scale {
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = scale;
  const check = (key: keyof Scale, under: string[], type: string): boolean =>
    checkPath(String(scale[key]), root, { option: `${kind}: scale.${key}`, under, types: [type] });
  if (!check('specReplicasPath', ['spec'], 'integer')) {
    throw new Error(
      `${kind}: an object without ${specReplicasPath} could not be autoscaled. Make the field required, or give it a default`,
    );
  }
  check('statusReplicasPath', ['status'], 'integer');
  if (labelSelectorPath !== undefined) check('labelSelectorPath', ['spec', 'status'], 'string');
  return { specReplicasPath, statusReplicasPath, labelSelectorPath };
}

export function selectableFieldsOf(paths: readonly string[], root: StructuralSchema, kind: string): object[] {
  const unique = [...new Set(paths)];
  if (unique.length > MAX_SELECTABLE) throw new Error(`${kind}: selectableFields may have ${MAX_SELECTABLE} at most`);
  const wanted = {
    option: `${kind}: a selectable field`,
    under: ['spec', 'status'],
    types: ['string', 'integer', 'boolean'],
  };
  for (const path of unique) checkPath(path, root, wanted);
  return unique.map((jsonPath) => ({ jsonPath }));
}
