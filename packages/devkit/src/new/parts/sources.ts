// The TypeScript of the parts that can be added to an operator. Every name must have been checked.

/** The kind that a controller or a webhook is for. */
export interface Subject {
  /** The name under which it is imported. */
  name: string;
  module: string;
  /** Whether the author defines it. If not, its status and most of its objects are someone else's. */
  isOurs: boolean;
}

/** What {@link resourceSource} takes. */
export interface NewResource {
  kind: string;
  group: string;
  version: string;
  isClusterScoped: boolean;
  /** The name of its sample's constant. */
  sample: string;
}

/** A resource, and a sample of it. */
export function resourceSource({ kind, group, version, isClusterScoped, sample }: NewResource): string {
  return `import { conditionsSchema, defineResource, manifestOf, z } from '@ballast/framework';

export const ${kind} = defineResource({
  group: '${group}',
  version: '${version}',
  kind: '${kind}',${isClusterScoped ? "\n  scope: 'Cluster'," : ''}
  spec: z.object({
    note: z.string().optional().describe('Replace this with fields of your own.'),
  }),
  status: z.object({
    observedGeneration: z.int().optional(),
    conditions: conditionsSchema.optional(),
  }),
  initialStatus: { observedGeneration: -1 },
  columns: [{ name: 'Ready', jsonPath: '.status.conditions[?(@.type=="Ready")].status' }],
});

/** \`npm run dev\` and the crash test create it, and the OLM bundle shows it. */
export const ${sample} = manifestOf(${kind}, { metadata: { name: 'sample' }, spec: {} });
`;
}

/** A controller. `reportsReady` needs a resource with the status of {@link resourceSource}. */
export function controllerSource(name: string, { name: kind, module, isOurs }: Subject, reportsReady: boolean): string {
  const body = reportsReady
    ? `reconcile(_, { status }) {
    status.condition({ type: 'Ready', status: true, reason: 'Reconciled' });
  },`
    : `reconcile({ metadata }, { log }) {
    log.debug({ uid: metadata.uid }, 'Reconciled');
  },`;
  return `import { defineController } from '@ballast/framework';
import { ${kind} } from '${module}';

export const ${name} = defineController({
  for: ${kind},${isOurs ? '' : "\n  // Its status is someone else's.\n  writesStatus: false,"}
  // List here the kinds that you \`apply\`. The operator's RBAC follows from that.
  owns: [],
  ${body}
});
`;
}

/** A validating or mutating webhook. `group` is the prefix of its label and annotation. */
export function webhookSource(name: string, subject: Subject, group: string, isMutating: boolean): string {
  const define = isMutating ? 'defineMutator' : 'defineValidator';
  const optIn = `
  // Without this, no ${subject.name} could be written while the operator is down.
  objectSelector: { matchLabels: { '${group}/webhook': 'true' } },`;
  const body = isMutating
    ? `operations: ['CREATE'],
  mutate(object, { user }) {
    const author = { '${group}/author': user.username };
    return { ...object, metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...author } } };
  },`
    : `validate({ metadata }, { operation, deny }) {
    if (operation === 'CREATE' && metadata.name.length > 63) deny('metadata.name must have at most 63 characters');
  },`;
  return `import { ${define} } from '@ballast/framework/webhook';
import { ${subject.name} } from '${subject.module}';

export const ${name} = ${define}({
  for: ${subject.name},${subject.isOurs ? '' : optIn}
  ${body}
});
`;
}
