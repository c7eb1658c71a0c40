// The console's writes to operands. Each names the object that the user saw by its UID, since a name can be reused.
import { ApiError, fieldsOf, isConflict, objectPath, type ObjectRef, type z } from '@ballast/framework';
import { type FieldSchema, objectSchema } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';
import { manifestOf, rebase } from './edit.ts';
import { formOf, type Operands, readOperand } from './operands.ts';

const SAVE_TRIES = 5;
/** Without strict validation, the API server would silently drop a mistyped field. */
const STRICT = { fieldValidation: 'Strict', fieldManager: 'olm-console' };

const badRequest = (message: string): StatusError => new StatusError(400, 'BadRequest', message);
const replaced = ({ kind }: Operands, { name }: ObjectRef, outcome: string): StatusError =>
  new StatusError(409, 'Conflict', `${kind.kind} ${name} was deleted and created again meanwhile. ${outcome}`);

function conflictError(fields: readonly string[]): ApiError {
  return new ApiError(409, {
    reason: 'Conflict',
    message: `Someone else has changed ${fields.join(', ')} meanwhile. Nothing was saved.`,
    details: { causes: fields.map((field) => ({ field, message: 'Someone else has changed it' })) },
  });
}

function checked({ kind }: Operands, body: unknown): z.output<typeof objectSchema> {
  const object = objectSchema.safeParse(body).data;
  if (object?.apiVersion !== kind.apiVersion || object.kind !== kind.kind)
    throw badRequest(`Write apiVersion: ${kind.apiVersion}, kind: ${kind.kind}, and metadata`);
  return object;
}

export function createOperand(operands: Operands, body: unknown): Promise<unknown> {
  const { client, kind } = operands;
  const object = checked(operands, body);
  const { namespace } = object.metadata;
  if (kind.namespaced && !namespace) throw badRequest('metadata.namespace: choose one');
  const scope = kind.namespaced ? `/namespaces/${encodeURIComponent(namespace ?? '')}` : '';
  const path = `/apis/${kind.apiVersion}${scope}/${kind.plural}`;
  return client.request({ method: 'POST', path, query: STRICT, body: manifestOf(object) });
}

export async function saveOperand(
  operands: Operands,
  ref: ObjectRef,
  { original, edited }: Record<'original' | 'edited', Record<string, unknown>>,
): Promise<unknown> {
  const { name, namespace = ref.namespace } = checked(operands, edited).metadata;
  if (name !== ref.name) throw badRequest(`metadata.name: write ${ref.name}, since an edit cannot rename an object`);
  if (operands.kind.namespaced && namespace !== ref.namespace)
    throw badRequest(`metadata.namespace: write ${ref.namespace ?? ''}, since an edit cannot move an object`);
  const { uid, resourceVersion } = fieldsOf(original.metadata);
  if (!uid) throw badRequest('original.metadata.uid: send the object as it was read');
  const path = objectPath(operands.kind, ref);
  let schema: FieldSchema | undefined;
  for (let tries = 1; ; tries++) {
    const live = await readOperand(operands, ref);
    if (live.metadata.uid !== uid) throw replaced(operands, ref, 'Nothing was saved.');
    // The schema says how lists merge, which matters only if someone else has written.
    if (live.metadata.resourceVersion !== resourceVersion) schema ??= (await formOf(operands)).schema;
    const { value: body, conflicts } = rebase({ original, edited, live: fieldsOf(live) }, schema ?? {});
    if (conflicts.length > 0) throw conflictError(conflicts.map(({ field }) => field));
    try {
      return await operands.client.request({ method: 'PUT', path, query: STRICT, body });
    } catch (error) {
      if (!isConflict(error) || tries === SAVE_TRIES) throw error;
    }
  }
}

export async function deleteOperand(operands: Operands, ref: ObjectRef, uid: string | null): Promise<void> {
  const { client, kind } = operands;
  if (!uid) throw badRequest('uid: say which object to delete');
  if (!(await client.delete(kind, { ...ref, uid })) && (await client.get(kind, ref)))
    throw replaced(operands, ref, 'The new one was not deleted.');
}
