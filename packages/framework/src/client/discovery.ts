import * as z from 'zod';
import { type AnyKind, defineKind } from '../core/api/kind.ts';
import { groupOf } from '../core/api/object.ts';
import { ignoreStatus } from './api-error.ts';
import type { Client } from './client.ts';

const resourceList = z.object({
  resources: z.array(
    z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean(), verbs: z.array(z.string()).nullish() }),
  ),
});
const groupList = z.object({
  groups: z.array(z.object({ versions: z.array(z.object({ groupVersion: z.string() })) })),
});

/** A kind that the cluster serves, and what can be done with it. */
export type ServedKind = AnyKind & { verbs: string[] };

/** Asks the API server what it serves. Answers are kept for the life of this object, so make one for each task. */
export class Discovery {
  readonly #client: Client;
  readonly #kinds = new Map<string, ServedKind[]>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Returns `undefined` if the kind is not served. A miss is always checked again, since CRDs arrive at any time. */
  async find({ apiVersion, kind }: { apiVersion: string; kind: string }): Promise<ServedKind | undefined> {
    const among = (kinds: ServedKind[] = []): ServedKind | undefined => kinds.find((served) => served.kind === kind);
    return among(this.#kinds.get(apiVersion)) ?? among(await this.kindsOf(apiVersion));
  }

  /** The kinds of one group and version. */
  async kindsOf(apiVersion: string): Promise<ServedKind[]> {
    if (!/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9-]+$/.test(apiVersion)) return [];
    const group = groupOf(apiVersion);
    const version = apiVersion.slice(group ? group.length + 1 : 0);
    const reply = await this.#get(`/${group ? 'apis' : 'api'}/${apiVersion}`).catch(ignoreStatus(404));
    const kinds = resourceList
      .parse(reply ?? { resources: [] })
      .resources.filter(({ name }) => !name.includes('/'))
      .map(({ name, kind, namespaced, verbs }): ServedKind => {
        const served: AnyKind = defineKind({ group, version, kind, plural: name, namespaced });
        return { ...served, verbs: verbs ?? [] };
      });
    this.#kinds.set(apiVersion, kinds);
    return kinds;
  }

  /** Every kind, once, at the most preferred version that has it. `onDown` hears of an aggregated API that is down. */
  async allKinds(onDown?: (apiVersion: string) => void): Promise<ServedKind[]> {
    const { groups } = groupList.parse(await this.#get('/apis'));
    // The preferred version comes first, and may lack some of its group's kinds, as OLM's lacks Subscription.
    const versions = ['v1', ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion))];
    const lists = await Promise.all(versions.map((version) => this.kindsOf(version).catch(ignoreStatus(503))));
    for (const [index, version] of versions.entries()) if (!lists[index]) onDown?.(version);
    const kinds = lists.flatMap((some) => some ?? []);
    return [...Map.groupBy(kinds, ({ plural, group }) => `${plural}.${group}`).values()].flatMap((all) =>
      all.slice(0, 1),
    );
  }

  /** The version of Kubernetes, such as `v1.34.3`. */
  async serverVersion(): Promise<string> {
    return z.object({ gitVersion: z.string() }).parse(await this.#get('/version')).gitVersion;
  }

  #get(path: string): Promise<unknown> {
    return this.#client.request({ method: 'GET', path });
  }
}
