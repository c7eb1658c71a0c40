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

/** Each is named PLURAL.GROUP. Of a CRD's versions, only the first that the CSV lists is used. */
export function visibleApis(csv: CsvDescription): Api[] {
  const internal = listIn(csv, 'operators.operatorframework.io/internal-objects');
  const crds = ownedSchema.parse(csv.spec.customresourcedefinitions).owned;
  const services = ownedSchema.parse(csv.spec.apiservicedefinitions).owned;
  const all = [
    ...crds.map((api) => ({ ...api, group: api.name.replace(/^[^.]*\.?/, '') })),
    ...services.map((api) => ({ ...api, name: `${api.name}.${api.group}` })),
  ];
  return all.filter(
    ({ name, group }, index) =>
      group && !internal.includes(name) && all.findIndex((one) => one.name === name) === index,
  );
}

export function exampleOf(csv: CsvDescription, { group, version, kind }: Api): Record<string, unknown> {
  const apiVersion = `${group}/${version}`;
  const found = listIn(csv, 'alm-examples')
    .filter(isRecord)
    .find((one) => one.kind === kind && one.apiVersion === apiVersion);
  const { status, ...example } = found ?? { apiVersion, kind, metadata: { name: '' }, spec: {} };
  return example;
}
