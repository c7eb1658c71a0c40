// What the roles and bindings among an operator's objects allow.
import { type Manifest, z } from '@ballast/framework';
import { ALL_NAMESPACES } from '../model/membership.ts';
import { compareText, listOf } from '../model/text.ts';
import type { PermissionRow } from './contract.ts';

const words = z.array(z.string()).nullish();
const rulesSchema = z
  .array(z.object({ apiGroups: words, resources: words, resourceNames: words, nonResourceURLs: words, verbs: words }))
  .nullish();
const named = z.object({ kind: z.string(), name: z.string(), namespace: z.string().nullish() });
const bindingSchema = z.object({ roleRef: named, subjects: z.array(named).nullish() });
const AGGREGATED = /^rbac\.authorization\.k8s\.io\/aggregate-to-(.+)$/;

interface Grant {
  where: string;
  what: string;
  verb: string;
}

/** `namespace` is the operator's. A right that goes to someone other than its accounts says so. */
export function grantsOf(objects: readonly Manifest[], namespace: string): Grant[] {
  const all = objects.flatMap((object) => {
    if (object.kind === 'ClusterRole') return aggregatedGrants(object);
    return /^(Cluster)?RoleBinding$/.test(object.kind) ? boundGrants(object, objects, namespace) : [];
  });
  const keyOf = ({ what, verb }: Grant): string => `${verb} ${what}`;
  const everywhere = new Set(all.filter(({ where }) => where === ALL_NAMESPACES).map(keyOf));
  return all.filter((grant) => grant.where === ALL_NAMESPACES || !everywhere.has(keyOf(grant)));
}

function boundGrants(binding: Manifest, objects: readonly Manifest[], namespace: string): Grant[] {
  const { roleRef, subjects } = bindingSchema.parse(binding);
  const homeOf = ({ metadata }: Manifest): string => metadata.namespace ?? namespace;
  const where = binding.kind === 'RoleBinding' ? homeOf(binding) : ALL_NAMESPACES;
  const role = objects.find(
    (one) =>
      one.kind === roleRef.kind &&
      one.metadata.name === roleRef.name &&
      (one.kind === 'ClusterRole' || homeOf(one) === where),
  );
  const grants =
    role && !role.aggregationRule
      ? grantsIn(rulesSchema.parse(role.rules), where)
      : [{ where, what: `All that the ${roleRef.kind} ${roleRef.name} allows`, verb: '*' }];
  // It bears the CSV's name, and would otherwise seem to change with every upgrade.
  const condition = `operatorconditions (operators.coreos.com), only ${roleRef.name}`;
  for (const grant of grants) if (grant.what === condition) grant.what = 'its own OperatorCondition';
  const holders = (subjects ?? []).map(({ kind, name, namespace: home }) => {
    if (kind !== 'ServiceAccount') return `the ${kind} ${name}`;
    return home && home !== namespace ? `the ${kind} ${home}/${name}` : '';
  });
  return [...new Set(holders)].flatMap((holder) => givenTo(holder, grants));
}

/** Kubernetes adds such a role's rules to `admin`, `edit` or `view`, with no binding of its own. */
function aggregatedGrants({ metadata, rules }: Manifest): Grant[] {
  const roles = Object.entries(metadata.labels ?? {}).flatMap(([key, value]) =>
    value === 'true' ? (AGGREGATED.exec(key)?.[1] ?? []) : [],
  );
  if (roles.length === 0) return [];
  return givenTo(`whoever has the role ${listOf(roles, 'or')}`, grantsIn(rulesSchema.parse(rules), ALL_NAMESPACES));
}

function givenTo(holder: string, grants: Grant[]): Grant[] {
  return holder ? grants.map((grant) => ({ ...grant, what: `${grant.what}, for ${holder}` })) : grants;
}

function grantsIn(rules: z.output<typeof rulesSchema>, where: string): Grant[] {
  return (rules ?? []).flatMap(({ apiGroups, resources, resourceNames, nonResourceURLs, verbs }) => {
    const only = resourceNames?.length ? `, only ${resourceNames.join(', ')}` : '';
    const subjects = (apiGroups ?? []).flatMap((group) =>
      (resources ?? []).map((resource) => `${resource}${group && ` (${group})`}${only}`),
    );
    return [...subjects, ...(nonResourceURLs ?? [])].flatMap((what) =>
      (verbs ?? []).map((verb) => ({ where, what, verb })),
    );
  });
}

/** One row for each resource and place, those that change first. */
export function compareGrants(before: readonly Grant[], after: readonly Grant[]): PermissionRow[] {
  const keyOf = ({ where, what }: Grant): string => `${where} ${what}`;
  const [old, next] = [Map.groupBy(before, keyOf), Map.groupBy(after, keyOf)];
  const distinct = new Map([...before, ...after].map((grant) => [keyOf(grant), grant]));
  const rows = [...distinct].map(([key, { where, what }]): PermissionRow => {
    const verbsIn = (grants: typeof old): Set<string> => new Set(grants.get(key)?.map(({ verb }) => verb));
    const [had, has] = [verbsIn(old), verbsIn(next)];
    const [added, removed] = [[...has.difference(had)], [...had.difference(has)]];
    return { where, what, kept: [...has.intersection(had)], added, removed };
  });
  const order = ({ added, removed, where, what }: PermissionRow): string =>
    `${added.length > 0 ? 0 : removed.length > 0 ? 1 : 2} ${where} ${what}`;
  return rows.sort((a, b) => compareText(order(a), order(b)));
}
