// The handler for the eight kinds that each declare one named thing in OpenSearch. It never touches one that existed
// before.
import { isRecord, jsonHash, type ReconcileContext } from '@ballast/framework';
import type { OpenSearchObject } from '../api/objects.ts';
import type { Call } from '../client/request.ts';
import { type Handler, isDriftCheck, type ObjectContext } from './handler.ts';

type Fields = Record<string, unknown>;

/** A thing as OpenSearch has it. */
export interface Remote {
  /** Without what changes by itself, such as times. */
  content: Fields;
  /** Makes an update conditional. */
  query?: string;
}

interface Named<T extends OpenSearchObject> extends Omit<Handler<T>, 'sync' | 'remove' | 'ownershipFields'> {
  /** The path, to which the name is added. */
  collection: string;
  /** Default: `metadata.name`. */
  nameOf?: (object: T) => string | undefined;
  /** The status field that fixes the name. */
  nameField?: string;
  /** Either the status field that says that it existed before, or a way to tell from the thing itself that it is ours. */
  ownership: string | ((content: Fields, object: T) => boolean);
  bodyOf: (object: T, context: ObjectContext<T>) => Promise<Fields> | Fields;
  remoteIn: (reply: unknown, name: string) => Remote | undefined;
  /**
   * Without it, the thing is compared with how OpenSearch put it just after the last write. That needs no model of its
   * defaults.
   */
  matches?: (content: Fields, body: Fields) => boolean;
  createWith?: Call['method'];
  /** Runs after it is first created, until it has succeeded once. */
  afterCreation?: (object: T, name: string, context: ObjectContext<T>) => Promise<void>;
}

/** The framework types status by kind, and these fields' names differ between the kinds. */
function record({ status }: Pick<ReconcileContext<OpenSearchObject>, 'status'>, fields: Fields): void {
  status.set(fields);
}

export function named<T extends OpenSearchObject>(kind: Named<T>): Handler<T> {
  const { collection, ownership, nameField = '', matches } = kind;
  const stored = (object: T, field: string): unknown =>
    isRecord(object.status) ? new Map(Object.entries(object.status)).get(field) : undefined;
  const wantedName = (object: T): string => kind.nameOf?.(object) || object.metadata.name;
  const nameOf = (object: T): string =>
    [stored(object, nameField)].find((name) => typeof name === 'string') || wantedName(object);
  const pathOf = (object: T): string => `${collection}/${encodeURIComponent(nameOf(object))}`;
  const isOurs = (object: T, { content }: Remote): boolean =>
    typeof ownership === 'string' ? stored(object, ownership) === false : ownership(content, object);

  async function read(object: T, { opensearch }: ObjectContext<T>): Promise<Remote | undefined> {
    const { status, body } = await opensearch.call(pathOf(object), { accept: [404] });
    return status === 404 ? undefined : kind.remoteIn(body, nameOf(object));
  }

  async function write(object: T, body: Fields, context: ObjectContext<T>): Promise<'CREATED' | 'IGNORED'> {
    const { opensearch } = context;
    const remote = await read(object, context);
    if (remote && !isOurs(object, remote)) {
      if (typeof ownership !== 'string')
        throw new Error(
          `${nameOf(object)} is in OpenSearch already, and was not made by this resource. It is left alone: delete it there, or choose another name`,
        );
      record(context, { [ownership]: true });
      return 'IGNORED';
    }
    const stamp = (now: Remote | undefined): string =>
      [body, now?.content].map((value) => jsonHash(value).slice(0, 16)).join('-');
    if (remote && (matches ? matches(remote.content, body) : object.status?.applied === stamp(remote)))
      return 'CREATED';
    // Ownership is stored before the write. After a crash in between, our own creation would pass for someone else's.
    record(context, {
      ...(typeof ownership === 'string' && { [ownership]: false }),
      ...(nameField && { [nameField]: nameOf(object) }),
    });
    await context.status.save();
    const method = remote ? 'PUT' : (kind.createWith ?? 'PUT');
    await context.serialized(collection, () =>
      opensearch.call(pathOf(object) + (remote?.query ?? ''), { method, body, timeoutMs: 35_000 }),
    );
    if (!object.status?.applied && object.status?.state !== 'CREATED')
      await kind.afterCreation?.(object, nameOf(object), context);
    if (!matches) record(context, { applied: stamp(await read(object, context)) });
    return 'CREATED';
  }

  return {
    ...kind,
    ownershipFields: [ownership, nameField].filter((field) => typeof field === 'string').filter(Boolean),
    problemWith(object) {
      const name = nameOf(object);
      if (name !== wantedName(object))
        return `spec: its name in OpenSearch is ${name}, and cannot be changed. Set it back, or make a new resource`;
      // OpenSearch expands * and commas, so such a name would read and delete other people's objects.
      return /[*,]|^\.\.?$/.test(name) ? `spec: the name ${name} must have no * or comma` : kind.problemWith?.(object);
    },
    async sync(object, context) {
      if (typeof ownership === 'string' && stored(object, ownership) === true) return 'IGNORED';
      const body = await kind.bodyOf(object, context);
      const seen =
        matches && isDriftCheck(object) && kind.remoteIn(await context.cachedGet(collection), nameOf(object));
      if (seen && matches(seen.content, body)) return 'CREATED';
      // Two resources may want one name, and only the first can own it.
      return context.serialized(pathOf(object), () => write(object, body, context));
    },
    remove: (object, context) =>
      context.serialized(pathOf(object), async () => {
        if (typeof ownership === 'string' && stored(object, ownership) !== false) return;
        const remote = await read(object, context);
        if (!remote || !isOurs(object, remote)) return;
        await context.serialized(collection, () =>
          context.opensearch.call(pathOf(object), { method: 'DELETE', accept: [404] }),
        );
      }),
  };
}
