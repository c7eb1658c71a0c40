// What each namespace's Subscriptions ask for now. Plans are made from that, and checked against it before they write.
import type { CacheReader, Client } from '@ballast/framework';
import { MAIN_THREAD } from '../../catalog/content/time-slices.ts';
import type { CatalogStore } from '../../catalog/sources/store.ts';
import type { Membership } from '../../model/membership.ts';
import { fingerprintOf, requestFor } from '../../resolver/cluster-request.ts';
import type { Resolution } from '../../resolver/request.ts';
import { resolveAsync } from '../../resolver/resolve.ts';
import type { ClusterVersion } from './cluster-version.ts';
import type { Counters } from './metrics.ts';
import { holdingForRestore } from './restore-hold.ts';

interface Dependencies {
  store: CatalogStore;
  version: ClusterVersion;
  counters: Counters;
}

export class Resolutions {
  readonly #dependencies: Dependencies;
  /** By namespace. Its Subscriptions share one resolution until the request or a catalog changes. */
  readonly #cached = new Map<string, { fingerprint: string; resolution: Resolution }>();

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  async of(
    membership: Membership,
    { cache, client, signal }: { cache: CacheReader; client: Client; signal: AbortSignal },
  ): Promise<Resolution> {
    const { store, version, counters } = this.#dependencies;
    MAIN_THREAD.noteDemand(membership.group.metadata.namespace);
    const kubeVersion = await version.get(client);
    const request = { ...requestFor(membership, cache, store), kubeVersion };
    const fingerprint = `${store.revisionFor(cache, request.namespace)} ${fingerprintOf(request)}`;
    let known = this.#cached.get(request.namespace);
    if (known?.fingerprint !== fingerprint) {
      const ended = counters.resolutions.startTimer();
      known = { fingerprint, resolution: await resolveAsync(request, signal) };
      ended({
        outcome: [...known.resolution.outcomes.values()].some(({ failure }) => failure) ? 'failed' : 'succeeded',
      });
      this.#cached.set(request.namespace, known);
    }
    return holdingForRestore(known.resolution, request.namespace, cache);
  }

  forget(namespace: string): void {
    this.#cached.delete(namespace);
  }
}
