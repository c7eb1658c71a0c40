// Roles for the users of an operator's APIs. They are gathered into admin, edit and view, and into its group's roles.
import { type CacheReader, type DraftOf, type KubeObject } from '@ballast/framework';
import { ClusterRole, CustomResourceDefinition, type PolicyRule } from '@ballast/framework/kinds';
import type { ClusterServiceVersion } from '@ballast/olm-api';
import { cameWith } from '../../model/crd-marks.ts';
import { APIService } from '../../model/kinds.ts';
import { aggregationLabel } from '../../model/names.ts';
import { isOwnedBy, plainOwner } from '../../model/ownership.ts';
import { type Api, apiName } from '../../model/requirement.ts';

const VERBS = { admin: ['*'], edit: ['create', 'update', 'patch', 'delete'], view: ['get', 'list', 'watch'] };

/** Only for APIs that came with the CSV: naming someone else's as owned must not hand every admin rights over it. */
export function apiRolesOf(csv: ClusterServiceVersion, cache: CacheReader): DraftOf<typeof ClusterRole>[] {
  const drafts: DraftOf<typeof ClusterRole>[] = [];
  for (const { name, version, kind } of csv.spec.customresourcedefinitions?.owned ?? []) {
    const crd = cache.get(CustomResourceDefinition, { name });
    if (!crd || !cameWith(csv, crd)) continue;
    const place = { prefix: `${name}-${version}`, api: { group: crd.spec.group, version, kind }, owner: crd };
    const { group: apiGroup, plural } = CustomResourceDefinition;
    const readCrd = { apiGroups: [apiGroup], resources: [plural], resourceNames: [name], verbs: ['get'] };
    drafts.push(...rolesFor(place, crd.spec.names.plural), roleFor(place, 'crdview', 'view', readCrd));
  }
  for (const { name: plural, group, version, kind } of csv.spec.apiservicedefinitions?.owned ?? []) {
    const owner = cache.get(APIService, { name: `${version}.${group}` });
    if (owner && isOwnedBy(owner, csv))
      drafts.push(...rolesFor({ prefix: `${plural}-${version}`, api: { group, version, kind }, owner }, plural));
  }
  return drafts;
}

interface Place {
  prefix: string;
  api: Api;
  owner: KubeObject;
}

function rolesFor(place: Place, plural: string): DraftOf<typeof ClusterRole>[] {
  return Object.entries(VERBS).map(([level, verbs]) =>
    roleFor(place, level, level, { apiGroups: [place.api.group], resources: [plural], verbs }),
  );
}

function roleFor(
  { prefix, api, owner }: Place,
  suffix: string,
  level: string,
  rule: PolicyRule,
): DraftOf<typeof ClusterRole> {
  const labels = {
    'olm.managed': 'true',
    [`rbac.authorization.k8s.io/aggregate-to-${level}`]: 'true',
    [aggregationLabel(apiName(api), level)]: 'true',
  };
  return {
    metadata: { name: `${prefix}-${suffix}`, labels, ownerReferences: [plainOwner(owner)] },
    rules: [rule],
  };
}
