// What each namespace's Subscriptions ask for now. Plans are made from that, and checked against it before they write.
import type { CacheReader, Client } from '@ballast/framework';
import { Subscription } from '@ballast/olm-api';
import type { CatalogStore } from '../../catalog/sources/store.ts';
import type { ClusterVersion } from './cluster-version.ts';
import { installedCsvOf } from '../../model/installed.ts';
import type { Counters } from './metrics.ts';
import type { Membership } from '../../model/membership.ts';
import type { Resolution } from '../../resolver/request.ts';
import { resolveAsync } from '../../resolver/resolve.ts';
import { listOf } from '../../model/text.ts';
import { recordOf, restoreTimeLeftMs } from '../../model/installed-record.ts';
import { fingerprintOf, requestFor } from '../../resolver/cluster-request.ts';

interface Basics {
  store: CatalogStore;
  version: ClusterVersion;
  counters: Counters;
}

export class Resolutions {
  readonly #basics: Basics;
  /** The Subscriptions of a namespace share one answer, for as long as the question stays the same. */
  readonly #answers = new Map<string, { question: string; resolution: Resolution }>();

  constructor(basics: Basics) {
    this.#basics = basics;
  }

  async of(
    membership: Membership,
    { cache, client, signal }: { cache: CacheReader; client: Client; signal: AbortSignal },
  ): Promise<Resolution> {
    const { store, version, counters } = this.#basics;
    const kubeVersion = await version.get(client);
    const request = { ...requestFor(membership, cache, store), kubeVersion };
    const question = `${store.revision} ${fingerprintOf(request)}`;
    let known = this.#answers.get(request.namespace);
    if (known?.question !== question) {
      const ended = counters.resolutions.startTimer();
      known = { question, resolution: await resolveAsync(request, signal) };
      ended({
        outcome: [...known.resolution.outcomes.values()].some(({ failure }) => failure) ? 'failed' : 'succeeded',
      });
      this.#answers.set(request.namespace, known);
    }
    return awaitingRestore(known.resolution, request.namespace, cache);
  }

  forget(namespace: string): void {
    this.#answers.delete(namespace);
  }
}

/**
 * What is missing just after a restore is most likely on its way. A dependency may not be at its channel's head, and a
 * dependant may forbid an upgrade.
 */
function awaitingRestore(
  { outcomes: resolved, groups: all, ...rest }: Resolution,
  namespace: string,
  cache: CacheReader,
): Resolution {
  const outcomes = new Map(resolved);
  const groups = all.filter(({ steps, subscriptions }) => {
    const restored = subscriptions
      .flatMap((name) => cache.get(Subscription, { namespace, name }) ?? [])
      .filter((owner) => restoreTimeLeftMs(owner) > 0);
    const dependants = steps.some(({ replaces }) => replaces)
      ? restored.flatMap((owner) => recordOf(owner)?.dependants ?? [])
      : [];
    const missing = [
      ...steps
        .filter(({ subscription }) => !subscription && restored.length > 0)
        .map(({ bundle }) => bundle.packageName),
      ...dependants.filter((packageName) => !installedCsvOf(packageName, namespace, cache)),
    ];
    const failure = `It was restored without ${listOf(missing)}. Restore or subscribe to that, or OLM goes on after five minutes.`;
    for (const name of missing.length > 0 ? subscriptions : []) outcomes.set(name, { failure, isUnknown: true });
    return missing.length === 0;
  });
  return { ...rest, outcomes, groups };
}
