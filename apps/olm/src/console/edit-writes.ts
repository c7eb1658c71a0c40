// The console's writes to operands. Each names the object that the user saw by its UID, since a name can be reused.
import {
  ApiError,
  fieldsOf,
  isConflict,
  objectPath,
  type ObjectRef,
  type ServedKind,
  type z,
} from '@ballast/framework';
import { type FieldSchema, objectSchema } from '../packages/contract.ts';
import { StatusError } from '../packages/status-error.ts';
import { manifestOf, rebase } from './edit.ts';
import { checkCreated, checkWhole } from './edit-losses.ts';
import { rethrowWithFields } from './edit-refusals.ts';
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

/** The object, and the version that it is written in. */
function checked({ kind: own, others }: Operands, body: unknown): [z.output<typeof objectSchema>, ServedKind] {
  const object = objectSchema.safeParse(body).data;
  const kind = [own, ...others].find((one) => one.apiVersion === object?.apiVersion && one.kind === object.kind);
  if (!object || !kind) throw badRequest(`Write apiVersion: ${own.apiVersion}, kind: ${own.kind}, and metadata`);
  return [object, kind];
}

export async function createOperand(operands: Operands, body: unknown): Promise<unknown> {
  const [object, kind] = checked(operands, body);
  const { namespace } = object.metadata;
  if (kind.namespaced && !namespace) throw badRequest('metadata.namespace: choose one');
  const scope = kind.namespaced ? `/namespaces/${encodeURIComponent(namespace ?? '')}` : '';
  const path = `/apis/${kind.apiVersion}${scope}/${kind.plural}`;
  const post = (query: Record<string, string>): Promise<unknown> =>
    operands.client.request({ method: 'POST', path, query, body: manifestOf(object) }).catch(rethrowWithFields);
  if (kind !== operands.kind) await checkCreated(operands, object, await post({ ...STRICT, dryRun: 'All' }));
  return post(STRICT);
}

type Edit = Record<'original' | 'edited', Record<string, unknown>>;

function checkEdit(operands: Operands, ref: ObjectRef, { original, edited }: Edit): void {
  const { apiVersion, namespaced } = operands.kind;
  if (original.apiVersion !== apiVersion)
    throw badRequest(`The operator now stores this object as ${apiVersion}. Nothing was saved. Open it again.`);
  const [{ metadata }, kind] = checked(operands, edited);
  const { name, namespace = ref.namespace } = metadata;
  if (kind !== operands.kind)
    throw badRequest(`apiVersion: saving as ${kind.version} could drop fields. Write the manifest for ${apiVersion}.`);
  if (name !== ref.name) throw badRequest(`metadata.name: write ${ref.name}, since an edit cannot rename an object`);
  if (namespaced && namespace !== ref.namespace)
    throw badRequest(`metadata.namespace: write ${ref.namespace ?? ''}, since an edit cannot move an object`);
}

export async function saveOperand(operands: Operands, ref: ObjectRef, { original, edited }: Edit): Promise<unknown> {
  checkEdit(operands, ref, { original, edited });
  const { uid, resourceVersion, deletionTimestamp } = fieldsOf(original.metadata);
  if (!uid) throw badRequest('original.metadata.uid: send the object as it was read');
  const path = objectPath(operands.kind, ref);
  let schema: FieldSchema | undefined;
  for (let tries = 1; ; tries++) {
    const live = await readOperand(operands, ref);
    if (live.metadata.uid !== uid) throw replaced(operands, ref, 'Nothing was saved.');
    if (live.metadata.deletionTimestamp && !deletionTimestamp)
      throw new StatusError(409, 'Conflict', `${operands.kind.kind} ${ref.name} is being deleted. Nothing was saved.`);
    await checkWhole(operands, live);
    // The schema says how lists merge, which matters only if someone else has written.
    if (live.metadata.resourceVersion !== resourceVersion) schema ??= (await formOf(operands)).schema;
    const { value: body, conflicts } = rebase({ original, edited, live: fieldsOf(live) }, schema ?? {});
    if (conflicts.length > 0) throw conflictError(conflicts.map(({ field }) => field));
    try {
      return await operands.client.request({ method: 'PUT', path, query: STRICT, body });
    } catch (error) {
      if (!isConflict(error) || tries === SAVE_TRIES) rethrowWithFields(error);
    }
  }
}

export async function deleteOperand(operands: Operands, ref: ObjectRef, uid: string | null): Promise<void> {
  const { client, kind } = operands;
  if (!uid) throw badRequest('uid: say which object to delete');
  if (!(await client.delete(kind, { ...ref, uid })) && (await client.get(kind, ref)))
    throw replaced(operands, ref, 'The new one was not deleted.');
}
