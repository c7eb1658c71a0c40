// The custom resources of the operators that an uninstall removes. Only their metadata is read.
import {
  type Client,
  defineKind,
  hasStatus,
  isNotFound,
  type Kind,
  type KubeObject,
  metadataOnly,
} from '@ballast/framework';
import { CustomResourceDefinition } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { mapConcurrent } from '../model/map-concurrent.ts';
import { ALL_NAMESPACES } from '../model/membership.ts';
import { ownsCrd } from '../model/provided-apis.ts';
import { unlessStatus } from './status-error.ts';
import type { UninstallFacts } from './uninstall-facts.ts';
import { isStaying } from './uninstall-operators.ts';
import type { UninstallPlan } from './uninstall-plan.ts';

/** The objects of one CRD. */
export interface CrdObjects {
  name: string;
  kind: Kind;
  /** Missing if the user may not read it. */
  crd: KubeObject | undefined;
  /** False for a CRD that an operator only requires. */
  isOwned: boolean;
  /** Those in the operator's namespace and its targets, or `undefined` if they cannot be listed. */
  objects: KubeObject[] | undefined;
  /** Those that only an operator which goes might release. */
  held: KubeObject[];
  /** Those in other namespaces that have an owner, which may be the operator's ClusterRole. */
  strays: KubeObject[];
}

type Description = Record<'name' | 'version' | 'kind', string>;

/** The garbage collector's. Any other may be the operator's. */
const BUILT_IN_FINALIZERS = ['orphan', 'foregroundDeletion'];

export function operatorFinalizersOf({ metadata }: KubeObject): string[] {
  return (metadata.finalizers ?? []).filter((name) => !BUILT_IN_FINALIZERS.includes(name));
}

export async function readObjects(
  client: Client,
  { goes }: UninstallPlan,
  { namespace, targets, csvs: all }: UninstallFacts,
): Promise<CrdObjects[]> {
  const csvs = goes.flatMap((operator) => operator.csvs).filter(isStaying);
  const others = all.filter((csv) => isStaying(csv) && !csvs.includes(csv));
  const isGlobal = targets.includes(ALL_NAMESPACES);
  const isServed = ({ metadata }: KubeObject): boolean =>
    isGlobal || !metadata.namespace || targets.includes(metadata.namespace);
  const descriptions = csvs.flatMap(({ spec: { customresourcedefinitions: { owned = [], required = [] } = {} } }) => [
    ...required,
    ...owned,
  ]);
  const found: CrdObjects[] = [];
  for (const [name, description] of new Map(descriptions.map((one) => [one.name, one]))) {
    const definition = await definitionOf(description, client);
    if (!definition) continue;
    const places = isGlobal || !definition.kind.namespaced ? [undefined] : [...new Set([namespace, ...targets])];
    const objects = await listIn(places, definition.kind, client);
    const runs = (csv: ClusterServiceVersion): boolean => ownsCrd(csv, name) && !hasLostItsApis(csv);
    const watched = csvs.some(runs) && !others.some(runs) ? (objects ?? []).filter(isServed) : [];
    const held = watched.filter((object) => operatorFinalizersOf(object).length > 0);
    const strays = await listStrays(places, definition.kind, client);
    found.push({ name, ...definition, isOwned: csvs.some((csv) => ownsCrd(csv, name)), objects, held, strays });
  }
  return found;
}

/** Another group's operator then looks after the objects. */
function hasLostItsApis({ status }: ClusterServiceVersion): boolean {
  return status?.reason === 'InterOperatorGroupOwnerConflict';
}

async function definitionOf(
  { name, version, kind }: Description,
  client: Client,
): Promise<Pick<CrdObjects, 'kind' | 'crd'> | undefined> {
  const crd = await client.get(CustomResourceDefinition, { name }).catch((error: unknown) => {
    unlessStatus(403)(error);
    return 'forbidden' as const;
  });
  if (!crd) return undefined;
  const [plural, ...group] = name.split('.');
  const names = { group: group.join('.'), plural, kind };
  if (crd === 'forbidden') return { crd: undefined, kind: metadataOnly(defineKind({ ...names, version })) };
  // The stored version needs no conversion webhook, which may be down.
  const served = crd.spec.versions.filter((one) => one.served);
  const listed = (served.find(({ storage }) => storage) ?? served[0])?.name ?? version;
  const whole = defineKind({ ...names, kind: crd.spec.names.kind, version: listed });
  return { crd, kind: metadataOnly({ ...whole, namespaced: crd.spec.scope === 'Namespaced' }, { annotations: false }) };
}

async function listStrays(places: (string | undefined)[], kind: Kind, client: Client): Promise<KubeObject[]> {
  const all = places.includes(undefined) ? [] : await listIn([undefined], kind, client);
  return (all ?? []).filter(({ metadata }) => !places.includes(metadata.namespace) && metadata.ownerReferences?.length);
}

async function listIn(places: (string | undefined)[], kind: Kind, client: Client): Promise<KubeObject[] | undefined> {
  try {
    return (await mapConcurrent(places, (namespace) => client.list(kind, { namespace }))).flat();
  } catch (error) {
    if (isNotFound(error)) return [];
    // A 400 means that the scope or version, which is a guess where the CRD may not be read, was wrong.
    if (hasStatus(error, 400, 403, 429, 500)) return undefined;
    throw error;
  }
}
