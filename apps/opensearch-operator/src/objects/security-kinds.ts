// Users, roles, action groups and tenants.
import { formatJson, isList, isRecord, jsonEqual, secretText } from '@ballast/framework';
import { ACTION_GROUP_KINDS, ROLE_KINDS, TENANT_KINDS, USER_KINDS } from '../api/objects.ts';
import { SECURITY_API } from '../client/request.ts';
import { requireSecret } from '../context/inputs.ts';
import { snakeCased } from '../model/json.ts';
import { named, type Remote } from './named.ts';

const OWNER = 'k8s-uid';

/** The plugin fills in empty lists, and keeps some lists as sets. */
function normalized(value: unknown): unknown {
  if (isList(value)) return [...new Set(value.map((item) => formatJson(normalized(item))))].sort();
  if (!isRecord(value)) return value;
  const isEmpty = (member: unknown): boolean => (member ?? '') === '' || jsonEqual(member, []) || jsonEqual(member, {});
  const keys = Object.keys(value).filter((key) => !isEmpty(value[key]));
  return Object.fromEntries(keys.sort().map((key) => [key, normalized(value[key])]));
}

const common = {
  needsSecurity: true,
  remoteIn(reply: unknown, name: string): Remote | undefined {
    const content = isRecord(reply) && Object.hasOwn(reply, name) ? reply[name] : undefined;
    return isRecord(content) ? { content } : undefined;
  },
  matches: (content: Record<string, unknown>, { password, ...body }: Record<string, unknown>): boolean =>
    Object.keys(body).every((key) => jsonEqual(normalized({ value: content[key] }), normalized({ value: body[key] }))),
};

export const users = named({
  ...common,
  kinds: USER_KINDS,
  collection: `${SECURITY_API}/internalusers`,
  secretOf: ({ spec }) => spec.passwordFrom.name,
  ownership({ attributes }, { metadata, status }) {
    const owner = isRecord(attributes) && attributes[OWNER];
    const uids = [metadata.uid, status?.inheritedFrom, metadata.annotations?.['opensearch.org/source-uid']];
    return typeof owner === 'string' && uids.includes(owner);
  },
  async bodyOf({ metadata, spec }, context) {
    const { name, key } = spec.passwordFrom;
    const secret = await requireSecret(context, name, 'spec.passwordFrom', [key]);
    return {
      password: secretText(secret, key),
      opendistro_security_roles: spec.opendistroSecurityRoles ?? [],
      backend_roles: spec.backendRoles ?? [],
      // A password cannot be read back, so the Secret's version stands for it.
      attributes: { ...spec.attributes, [OWNER]: metadata.uid, 'secret-version': secret.metadata.resourceVersion },
    };
  },
});

export const roles = named({
  ...common,
  kinds: ROLE_KINDS,
  collection: `${SECURITY_API}/roles`,
  ownership: 'existingRole',
  problemWith: ({ spec }) =>
    ![spec.clusterPermissions, spec.indexPermissions, spec.tenantPermissions].some((list) => list?.length) &&
    'spec: list clusterPermissions, indexPermissions or tenantPermissions',
  bodyOf: ({ spec: { clusterPermissions = [], indexPermissions = [], tenantPermissions = [] } }) => ({
    cluster_permissions: clusterPermissions,
    index_permissions: indexPermissions.map(snakeCased),
    tenant_permissions: tenantPermissions.map(snakeCased),
  }),
});

export const actionGroups = named({
  ...common,
  kinds: ACTION_GROUP_KINDS,
  collection: `${SECURITY_API}/actiongroups`,
  ownership: 'existingActionGroup',
  problemWith: ({ spec }) => spec.allowedActions.length === 0 && 'spec.allowedActions: list at least one',
  bodyOf: ({ spec }) => ({
    allowed_actions: spec.allowedActions,
    type: spec.type || undefined,
    description: spec.description || undefined,
  }),
});

export const tenants = named({
  ...common,
  kinds: TENANT_KINDS,
  collection: `${SECURITY_API}/tenants`,
  ownership: 'existingTenant',
  bodyOf: ({ spec }) => ({ description: spec.description ?? '' }),
});
