// Writes documents whose content follows from their id, and remembers each that OpenSearch acknowledged.
import { createHash, randomBytes } from 'node:crypto';
import { jsonEqual, messageOf, pause, z } from '@ballast/framework';
import type { Search } from './search.ts';

export interface IndexPlan {
  shards: number;
  replicas: number;
}

const BATCH = 10;
const PAUSE_MS = 200;
const PAGE = 1000;

const bulkReply = z.object({ items: z.array(z.object({ index: z.object({ _id: z.string(), status: z.int() }) })) });
const documentsReply = z.object({
  docs: z.array(z.object({ _id: z.string(), found: z.boolean().optional(), _source: z.unknown().optional() })),
});
const countReply = z.object({ count: z.int() });

function contentOf(index: string, id: string): object {
  return { serial: Number(id), digest: createHash('sha256').update(`${index}/${id}`).digest('hex') };
}

/** One index. A write that failed or got no answer may still have been made, so it is in doubt. */
interface Writes {
  acknowledged: string[];
  inDoubt: string[];
}

export class DataManager {
  /** Why writes failed. Failing is allowed; losing an acknowledged one is not. */
  readonly failures: string[] = [];
  readonly #search: Search;
  readonly #writes = new Map<string, Writes>();
  #serial = 0;

  constructor(search: Search) {
    this.#search = search;
  }

  get indices(): string[] {
    return [...this.#writes.keys()];
  }

  get acknowledged(): number {
    return [...this.#writes.values()].reduce((sum, { acknowledged }) => sum + acknowledged.length, 0);
  }

  /** Makes an index of a new name with this many documents, and returns the name. */
  async import({ shards, replicas }: IndexPlan, documents = 200): Promise<string> {
    const index = `integrity-${randomBytes(4).toString('hex')}`;
    const settings = { number_of_shards: shards, number_of_replicas: replicas };
    await this.#search.ask(`/${index}`, { method: 'PUT', body: { settings } });
    const writes: Writes = { acknowledged: [], inDoubt: [] };
    this.#writes.set(index, writes);
    await this.#write(index, writes, documents);
    if (writes.inDoubt.length > 0) throw new Error(`The import into ${index} failed: ${this.failures.at(-1) ?? ''}`);
    return index;
  }

  /** Writes to every index until `signal` aborts. */
  async writeUntil(signal: AbortSignal): Promise<void> {
    const writers = [...this.#writes].map(async ([index, writes]) => {
      while (!signal.aborted) {
        await this.#write(index, writes, BATCH);
        await pause(PAUSE_MS, signal);
      }
    });
    await Promise.all(writers);
  }

  /** Checks every acknowledged write by id and content, and each index by its count. Returns what is wrong. */
  async validate(): Promise<string[]> {
    const problems: string[] = [];
    for (const [index, { acknowledged, inDoubt }] of this.#writes) {
      const note = (ids: readonly string[], what: string): void => {
        if (ids.length > 0) problems.push(`${index}: ${ids.length} ${what}, such as ${ids.slice(0, 3).join(', ')}`);
      };
      const stored = await this.#read(index, [...acknowledged, ...inDoubt]);
      const lost = acknowledged.filter((id) => !stored.has(id));
      const changed = [...stored.keys()].filter((id) => !jsonEqual(stored.get(id), contentOf(index, id)));
      note(lost, 'acknowledged documents are lost');
      note(changed, 'documents have changed');
      const count = await this.#count(index);
      if (count !== stored.size) problems.push(`${index}: it counts ${count ?? 'no'} documents, not ${stored.size}`);
    }
    return problems;
  }

  /** Deletes the indices that it made. */
  async clear(): Promise<void> {
    for (const index of this.indices) await this.#search.call(`/${index}`, { method: 'DELETE' });
    this.#writes.clear();
  }

  async #write(index: string, writes: Writes, count: number): Promise<void> {
    const ids = Array.from({ length: count }, () => String(this.#serial++));
    const body = ids
      .flatMap((_id) => [{ index: { _id } }, contentOf(index, _id)])
      .map((line) => `${JSON.stringify(line)}\n`);
    const made = await this.#search
      .ask(`/${index}/_bulk?timeout=20s`, { method: 'POST', body: body.join('') })
      .then((reply) => {
        const items = bulkReply.parse(reply).items.map((item) => item.index);
        const refused = items.find(({ status }) => status >= 300);
        if (refused) this.failures.push(`${index}/${refused._id} was answered with ${refused.status}`);
        return new Set(items.filter(({ status }) => status < 300).map(({ _id }) => _id));
      })
      .catch((error: unknown) => void this.failures.push(messageOf(error)));
    for (const id of ids) (made?.has(id) ? writes.acknowledged : writes.inDoubt).push(id);
  }

  /** A red index has no count, and its refresh would wait for the missing shard. */
  async #count(index: string): Promise<number | undefined> {
    const health = await this.#search.call(`/_cluster/health/${index}?wait_for_status=yellow&timeout=5s`);
    if (health.status !== 200) return undefined;
    await this.#search.call(`/${index}/_refresh`, { method: 'POST' });
    return countReply.safeParse((await this.#search.call(`/${index}/_count`)).body).data?.count;
  }

  async #read(index: string, all: readonly string[]): Promise<Map<string, unknown>> {
    const stored = new Map<string, unknown>();
    for (let start = 0; start < all.length; start += PAGE) {
      const reply = await this.#search.ask(`/${index}/_mget`, {
        method: 'POST',
        body: { ids: all.slice(start, start + PAGE) },
      });
      for (const { _id, found, _source } of documentsReply.parse(reply).docs) if (found) stored.set(_id, _source);
    }
    return stored;
  }
}
