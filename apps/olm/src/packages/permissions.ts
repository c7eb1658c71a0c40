// The RBAC permissions that a bundle gets, from its CSV and from the bindings among its manifests.
import { z } from '@ballast/framework';
import type { BundleObjects } from '@ballast/olm-api';
import { ALL_NAMESPACES } from '../model/membership.ts';
import { compareText } from '../model/text.ts';
import type { PermissionRow } from './contract.ts';

const words = z.array(z.string()).nullish();
const rulesSchema = z
  .array(z.object({ apiGroups: words, resources: words, resourceNames: words, nonResourceURLs: words, verbs: words }))
  .nullish();
const permissions = z.array(z.object({ rules: rulesSchema })).nullish();
const csvSchema = z.object({
  spec: z.object({ install: z.object({ spec: z.object({ permissions, clusterPermissions: permissions }).nullish() }) }),
});
const bindingSchema = z.object({ roleRef: z.object({ kind: z.string(), name: z.string() }) });

interface Grant {
  where: string;
  what: string;
  verb: string;
}

export function grantsOf(
  { csv, others }: { csv: object; others: BundleObjects['others'] },
  namespace: string,
  targets: readonly string[],
): Grant[] {
  const { permissions: own, clusterPermissions } = csvSchema.parse(csv).spec.install.spec ?? {};
  const places = targets.includes(ALL_NAMESPACES) ? [ALL_NAMESPACES] : [...new Set([namespace, ...targets])];
  const bound = others
    .filter(({ kind }) => kind === 'RoleBinding' || kind === 'ClusterRoleBinding')
    .flatMap((binding) => {
      const { kind, name } = bindingSchema.parse(binding).roleRef;
      const where = binding.kind === 'RoleBinding' ? namespace : ALL_NAMESPACES;
      const role = others.find((one) => one.kind === kind && one.metadata.name === name);
      return role && !role.aggregationRule
        ? grantsIn(rulesSchema.parse(role.rules), where)
        : [{ where, what: `All that the ${kind} ${name} allows`, verb: '*' }];
    });
  return [
    ...(own ?? []).flatMap(({ rules }) => places.flatMap((where) => grantsIn(rules, where))),
    ...(clusterPermissions ?? []).flatMap(({ rules }) => grantsIn(rules, ALL_NAMESPACES)),
    ...bound,
  ];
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
