import {
  type CacheReader,
  type Client,
  type Filter,
  freeze,
  type Frozen,
  type Index,
  isOfKind,
  type Kind,
  type KubeObject,
  type ObjectRef,
} from '@ballast/framework';

/** Objects that were read once, for code that expects OLM's cache. Its filters know only namespaces. */
export class Snapshot implements CacheReader {
  readonly #objects: KubeObject[] = [];

  async add(client: Client, kind: Kind, filter: Filter): Promise<void> {
    this.#objects.push(...(await client.list(kind, filter)));
  }

  holds(): boolean {
    return true;
  }

  serves(): boolean {
    return true;
  }

  covers(): boolean {
    return true;
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Frozen<T> | undefined {
    return this.peek(kind, ref);
  }

  peek<T extends KubeObject>(kind: Kind<T>, { namespace, name }: ObjectRef): Frozen<T> | undefined {
    return this.list(kind, { namespace }).find(({ metadata }) => metadata.name === name);
  }

  list<T extends KubeObject>(kind: Kind<T>, { namespace }: Filter = {}): Frozen<T>[] {
    return this.#objects
      .filter((object) => isOfKind(kind, object))
      .filter(({ metadata }) => !namespace || metadata.namespace === namespace)
      .map(freeze);
  }

  lookup<T extends KubeObject>(kind: Kind<T>, index: Index<Frozen<T>>, value: string): Frozen<T>[] {
    return this.list(kind).filter((object) => index(object).includes(value));
  }
}
