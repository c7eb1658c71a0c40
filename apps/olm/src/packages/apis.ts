// The APIs of a CSV that are meant for users, and its examples of them.
import { isList, isRecord, parseJson, z } from '@ballast/framework';
import { type Api, apiSchema } from './contract.ts';

interface CsvDescription {
  metadata: { annotations?: unknown };
  spec: { customresourcedefinitions?: unknown; apiservicedefinitions?: unknown; [field: string]: unknown };
}

const ownedSchema = z.object({ owned: z.array(apiSchema) }).catch({ owned: [] });

function listIn({ metadata: { annotations } }: CsvDescription, key: string): unknown[] {
  try {
    const value: unknown = parseJson(String(isRecord(annotations) && annotations[key]));
    return isList(value) ? [...value] : [];
  } catch {
    return [];
  }
}

/** Each is named PLURAL.GROUP. A CSV lists a kind once for each version that it describes. */
function listedApis(csv: CsvDescription): Api[] {
  const internal = listIn(csv, 'operators.operatorframework.io/internal-objects');
  const crds = ownedSchema.parse(csv.spec.customresourcedefinitions).owned;
  const services = ownedSchema.parse(csv.spec.apiservicedefinitions).owned;
  return [
    ...crds.map((api) => ({ ...api, group: api.name.replace(/^[^.]*\.?/, '') })),
    ...services.map((api) => ({ ...api, name: `${api.name}.${api.group}` })),
  ].filter(({ name, group }) => group && !internal.includes(name));
}

/** One for each kind, in the first version that the CSV lists. Never write through that one: it may lack fields. */
export function visibleApis(csv: CsvDescription): Api[] {
  return listedApis(csv).filter(({ name }, index, all) => all.findIndex((one) => one.name === name) === index);
}

/** A kind as the CSV describes one version. Many CSVs describe only one, so what this one lacks comes from another. */
export function apiInVersion(csv: CsvDescription, api: Api, version: string): Api {
  const listed = listedApis(csv).filter(({ name }) => name === api.name);
  const ranked = [...listed.filter((one) => one.version === version), ...listed];
  const first = <Field extends keyof Api>(field: Field): Api[Field] =>
    (ranked.find((one) => one[field].length > 0) ?? api)[field];
  return {
    ...api,
    version,
    displayName: first('displayName'),
    description: first('description'),
    resources: first('resources'),
    specDescriptors: first('specDescriptors'),
    statusDescriptors: first('statusDescriptors'),
    actionDescriptors: first('actionDescriptors'),
  };
}

/** The example in the first of `apiVersions` that has one. It keeps its version, since its fields are that version's. */
export function exampleOf(csv: CsvDescription, kind: string, apiVersions: readonly string[]): Record<string, unknown> {
  const examples = listIn(csv, 'alm-examples').filter(isRecord);
  const [found] = apiVersions.flatMap((apiVersion) =>
    examples.filter((one) => one.kind === kind && one.apiVersion === apiVersion),
  );
  const { status, ...example } = found ?? { apiVersion: apiVersions[0], kind, metadata: { name: '' }, spec: {} };
  return example;
}
