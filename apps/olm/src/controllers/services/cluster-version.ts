import { type Client, Discovery } from '@ballast/framework';

/** No watch tells when the cluster is upgraded. */
export const VERSION_RECHECK_MS = 5 * 60_000;

/** The version of Kubernetes, asked for at most once a minute. */
export class ClusterVersion {
  #known: { version: string; until: number } | undefined;

  async get(client: Client): Promise<string> {
    if (!this.#known || this.#known.until < performance.now()) {
      this.#known = { version: await new Discovery(client).serverVersion(), until: performance.now() + 60_000 };
    }
    return this.#known.version;
  }
}
