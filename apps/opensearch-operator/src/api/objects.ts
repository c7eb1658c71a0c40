// The nine kinds that declare something inside OpenSearch: users, roles, templates, policies and so on.
import {
  conditionsSchema,
  type NamespacedObject,
  type ObjectOf,
  type PrinterColumn,
  stringMap,
  z,
} from '@ballast/framework';
import { inBothGroups, reference, strings } from './groups.ts';
import { ismPolicyFields, snapshotPolicyFields } from './policies.ts';

const [text, count, flag, list, anything] = [
  z.string().optional(),
  z.int().optional(),
  z.boolean().optional(),
  strings.optional(),
  z.unknown().optional(),
];

const columns: PrinterColumn[] = [
  { name: 'Cluster', jsonPath: '.spec.opensearchCluster.name' },
  { name: 'State', jsonPath: '.status.state' },
  { name: 'Reason', jsonPath: '.status.reason' },
  { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
];

const spec = z.object({
  opensearchCluster: reference.optional().describe('A cluster in this namespace. It cannot be changed.'),
});
const status = z.object({
  state: text.describe('CREATED, PENDING, IGNORED or ERROR.'),
  reason: text,
  managedCluster: z.string().describe("The UID of the cluster's resource.").optional(),
  clusterUUID: z
    .string()
    .describe('The cluster that this is pinned to. A resource that is made again on its volumes is the same one.')
    .optional(),
  inheritedFrom: z
    .string()
    .describe('The UID of an earlier resource of this name, whose thing in OpenSearch this one has taken on.')
    .optional(),
  applied: z.string().describe('Hashes of what was last sent, and of how OpenSearch then put it.').optional(),
  conditions: conditionsSchema.optional(),
  observedGeneration: count,
});

/** What the nine have in common. */
export type OpenSearchObject = NamespacedObject & { spec: z.output<typeof spec>; status?: z.output<typeof status> };

export const USER_KINDS = inBothGroups({
  kind: 'OpensearchUser',
  columns,
  spec: spec.extend({
    passwordFrom: reference
      .extend({ key: z.string(), optional: flag })
      .describe('A key of a Secret in this namespace. The password follows it.'),
    opendistroSecurityRoles: list,
    backendRoles: list,
    attributes: stringMap().optional(),
  }),
  status,
});

export const ROLE_KINDS = inBothGroups({
  kind: 'OpensearchRole',
  columns,
  spec: spec.extend({
    clusterPermissions: list,
    indexPermissions: z
      .array(
        z.object({
          indexPatterns: list,
          dls: text.describe('A query that limits the documents.'),
          fls: list.describe('The fields that can be seen.'),
          maskedFields: list,
          allowedActions: list,
        }),
      )
      .optional(),
    tenantPermissions: z.array(z.object({ tenantPatterns: list, allowedActions: list })).optional(),
  }),
  status: status.extend({ existingRole: flag }),
});

export const BINDING_KINDS = inBothGroups({
  kind: 'OpensearchUserRoleBinding',
  columns,
  spec: spec.extend({ roles: strings, users: list, backendRoles: list }),
  status: status.extend({
    provisionedRoles: list,
    provisionedUsers: list,
    provisionedBackendRoles: list,
    added: z
      .array(z.object({ role: z.string(), users: strings, backendRoles: strings }))
      .describe('The entries that were not there before, and that go with this binding.')
      .optional(),
  }),
});

export const ACTION_GROUP_KINDS = inBothGroups({
  kind: 'OpensearchActionGroup',
  columns,
  spec: spec.extend({ allowedActions: strings, type: text, description: text }),
  status: status.extend({ existingActionGroup: flag }),
});

export const TENANT_KINDS = inBothGroups({
  kind: 'OpensearchTenant',
  columns,
  spec: spec.extend({ description: text }),
  status: status.extend({ existingTenant: flag }),
});

const template = z.object({
  settings: anything,
  mappings: anything,
  aliases: z
    .record(z.string(), z.object({ alias: text, index: text, filter: anything, isWriteIndex: flag, routing: text }))
    .optional(),
});
const templateFields = {
  name: text.describe("Its name in OpenSearch. Default: the resource's."),
  version: count,
  _meta: anything,
};

export const INDEX_TEMPLATE_KINDS = inBothGroups({
  kind: 'OpensearchIndexTemplate',
  columns,
  spec: spec.extend({
    ...templateFields,
    indexPatterns: strings,
    template: template.optional(),
    composedOf: list.describe('The names of component templates.'),
    priority: count,
    dataStream: z.object({ timestamp_field: z.object({ name: z.string() }).optional() }).optional(),
  }),
  status: status.extend({ existingIndexTemplate: flag, indexTemplateName: text }),
});

export const COMPONENT_TEMPLATE_KINDS = inBothGroups({
  kind: 'OpensearchComponentTemplate',
  columns,
  spec: spec.extend({
    ...templateFields,
    template,
    allowAutoCreate: flag.describe('Refused: OpenSearch has no such setting.'),
  }),
  status: status.extend({ existingComponentTemplate: flag, componentTemplateName: text }),
});

export const ISM_POLICY_KINDS = inBothGroups({
  kind: 'OpenSearchISMPolicy',
  shortNames: ['ismp', 'ismpolicy'],
  columns,
  spec: spec.extend(ismPolicyFields),
  status: status.extend({ existingISMPolicy: flag, policyId: text }),
});

export const SNAPSHOT_POLICY_KINDS = inBothGroups({
  kind: 'OpensearchSnapshotPolicy',
  columns,
  spec: spec.extend(snapshotPolicyFields),
  status: status.extend({ existingSnapshotPolicy: flag, snapshotPolicyName: text }),
});

export type Binding = ObjectOf<(typeof BINDING_KINDS)[0]>;
export type IsmPolicy = ObjectOf<(typeof ISM_POLICY_KINDS)[0]>;
export type Template = z.output<typeof template>;
