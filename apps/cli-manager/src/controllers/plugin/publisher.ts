// Every replica builds. The leader records what it has built in the Plugin's status, and that alone is served.
import {
  exponentialBackoff,
  findCondition,
  jsonEqual,
  KeyedLimiter,
  keyOf,
  messageOf,
  type ObjectRef,
  type ReconcileContext,
  waitFor,
} from '@ballast/framework';
import { withJitter } from '@ballast/oci';
import type { Plugin, Publication } from '../../api/plugin.ts';
import { BuildError, isUnreproducible, MAX_RETRY_MS } from '../../decisions/plugin/build-error.ts';
import { publishedBy, validatePlugin } from '../../decisions/plugin/validate.ts';
import { upgradeWarning, type Warning, warningsOf } from '../../decisions/plugin/warnings.ts';
import type { Archives } from '../../store/archives.ts';
import type { KrewIndex } from '../../store/krew-index.ts';
import { buildArchives, type BuildContext, type Outcome, restoreArchives } from './build.ts';
import { copyFromPeers } from './peers.ts';
import { CANNOT_REBUILD, rebuildWarning } from './rebuild-warning.ts';
import { watchSecret } from './secret-watch.ts';

type Context = ReconcileContext<Plugin>;

/** A Plugin's latest reconcile on this replica. The optional fields carry over to the next. */
interface Attempt {
  metadata: Plugin['metadata'];
  /** Ends its pull, or its watches on Secrets. */
  abort: AbortController;
  isRunning: boolean;
  /** They carry over while the spec stays the same. */
  outcomes: Map<string, Outcome>;
  hasTried?: boolean;
  /** Every ready replica has said whether it has the missing archives. */
  peersAnswered?: boolean;
  /** The archives were copied, and this replica has yet to reach their images. */
  mustCheckRegistry?: boolean;
}

const BUILDS_PER_REGISTRY = 2;
/** A replica that waits for a copy is not ready, and should learn soon that there is none to wait for. */
const MAX_COPY_RETRY_MS = 10_000;

export class Publisher {
  readonly #index: KrewIndex;
  readonly #archives: Archives;
  readonly #namespace: string;
  readonly #limiter = new KeyedLimiter(BUILDS_PER_REGISTRY);
  readonly #backoff = exponentialBackoff(1000, MAX_RETRY_MS.ExtractFromImageError);
  readonly #attempts = new Map<string, Attempt>();

  constructor(index: KrewIndex, archives: Archives, namespace: string) {
    this.#index = index;
    this.#archives = archives;
    this.#namespace = namespace;
  }

  hasTried(name: string): boolean {
    return this.#attempts.get(name)?.hasTried ?? false;
  }

  isBuilding(name: string): boolean {
    return this.#attempts.get(name)?.isRunning ?? false;
  }

  /** Whether this replica lacks a published archive that another may still send. */
  awaitsCopy(name: string): boolean {
    const attempt = this.#attempts.get(name);
    return attempt !== undefined && !attempt.peersAnswered && !this.#hasArchives(this.#index.publication(name));
  }

  /** Cancels work for a Plugin that has been edited or deleted. */
  cancelIfOutdated(name: string, current: Plugin | undefined): void {
    const { metadata, abort } = this.#attempts.get(name) ?? {};
    if (current?.metadata.uid === metadata?.uid && (current?.metadata.generation ?? 0) <= (metadata?.generation ?? 0))
      return;
    abort?.abort();
    this.#backoff.forget(name);
  }

  forget(name: string): void {
    this.#attempts.delete(name);
    this.#archives.release(name);
  }

  async reconcile(plugin: Plugin, context: Context): Promise<void> {
    const { metadata } = plugin;
    const { name } = metadata;
    const previous = this.#attempts.get(name);
    previous?.abort.abort();
    const isSameSpec = previous?.metadata.uid === metadata.uid && previous.metadata.generation === metadata.generation;
    const outcomes = isSameSpec ? previous.outcomes : new Map<string, Outcome>();
    const attempt: Attempt = { ...previous, metadata, outcomes, abort: new AbortController(), isRunning: true };
    this.#attempts.set(name, attempt);
    const secrets = new Map<string, [ObjectRef, string | undefined]>();
    const build: BuildContext = {
      signal: AbortSignal.any([context.signal, attempt.abort.signal]),
      cache: context.cache,
      client: context.client,
      namespace: this.#namespace,
      archives: this.#archives,
      limiter: this.#limiter,
      outcomes,
      onSecret: (ref, version) => ref.namespace === this.#namespace && secrets.set(keyOf(ref), [ref, version]),
    };
    try {
      const served = await this.#publish(plugin, attempt, build, context);
      if (served) {
        const wasWarned = findCondition(plugin, 'Warning')?.reason === CANNOT_REBUILD;
        const warning = await rebuildWarning(served, attempt.mustCheckRegistry === true || wasWarned, build);
        attempt.mustCheckRegistry = warning?.reason === CANNOT_REBUILD;
        reportInstalled(name, [...(warning ? [warning] : []), ...warningsOf(served)], context);
      }
      if (attempt.mustCheckRegistry) context.requeueAfter(withJitter(this.#backoff.delayFor(name)));
      else this.#backoff.forget(name);
    } catch (error) {
      if (attempt.abort.signal.aborted) return;
      if (context.signal.aborted) throw error;
      this.#reportAndRetry(plugin, error, context);
      const client = context.client.scoped({ signal: attempt.abort.signal });
      for (const [ref, seen] of secrets.values()) {
        // A watch that fails is not restarted: the next retry reads the Secret, and watches it again.
        watchSecret(client, ref, seen, () => context.requeueAfter(0)).catch((cause: unknown) => {
          context.log.debug({ error: messageOf(cause) }, 'The watch on a Secret has ended');
        });
      }
    } finally {
      attempt.isRunning = false;
      attempt.hasTried = true;
    }
  }

  #hasArchives(publication: Publication | undefined): boolean {
    return publication?.archives.every(({ sha256 }) => this.#archives.has(sha256)) ?? true;
  }

  /** Gets the published archives that this replica lacks: from another replica, or else from the registry. */
  async #restore(published: Publication, attempt: Attempt, build: BuildContext, { log }: Context): Promise<void> {
    const { name } = attempt.metadata;
    if (!this.#hasArchives(published)) {
      const failure = await copyFromPeers(name, published.archives, build);
      attempt.peersAnswered = failure === undefined;
      if (failure) log.warn({ reason: failure }, 'The archives could not be copied from another replica');
      if (this.#hasArchives(published)) attempt.mustCheckRegistry = true;
    }
    await restoreArchives(name, published, build);
  }

  /** Returns what is served, unless this is a follower that is ahead of its leader. */
  async #publish(
    plugin: Plugin,
    attempt: Attempt,
    build: BuildContext,
    context: Context,
  ): Promise<Publication | undefined> {
    const { name } = plugin.metadata;
    const { spec } = plugin;
    const published = publishedBy(plugin);
    const isCurrent = jsonEqual(published?.spec, spec);
    let earlier = published;
    try {
      if (published) await this.#restore(published, attempt, build, context);
      if (published && isCurrent) {
        this.#archives.release(name);
        return published;
      }
    } catch (error) {
      if (isUnreproducible(error)) earlier = undefined;
      else if (isCurrent) throw error;
    }
    const problem = spec ? validatePlugin(name, spec) : 'spec: it is missing';
    if (!spec || problem) throw new BuildError('InvalidField', problem ?? '');
    // A follower builds ahead, so that it most often has the archives by the time that they are published.
    const built = { spec, archives: await buildArchives(name, spec, earlier, build) };
    if (!context.isLeader()) return undefined;
    const next = { ...built, warning: upgradeWarning(published, built) };
    await this.#record(name, next, context);
    return next;
  }

  async #record(name: string, next: Publication, { status, event, signal }: Context): Promise<void> {
    status.set({ published: next });
    await status.save();
    // The new archives stay pinned until the index lists them, or a sweep in between would delete them.
    const isListed = (): boolean => jsonEqual(this.#index.publication(name), next);
    const what = "status.published to be stored (if it never is, apply this version's Plugin CRD)";
    await waitFor(what, isListed, { signal, intervalMs: 5, timeoutMs: 10_000 });
    this.#archives.release(name);
    event('Normal', 'Published', `${next.spec.version} is served`);
    for (const { reason, message } of warningsOf(next)) event('Warning', reason, message);
  }

  #reportAndRetry(plugin: Plugin, error: unknown, { status, log, requeueAfter }: Context): void {
    const { name } = plugin.metadata;
    const reason = error instanceof BuildError ? error.reason : 'ExtractFromImageError';
    const published = publishedBy(plugin);
    const hasArchives = this.#hasArchives(published);
    const message = messageOf(error) + (published && hasArchives ? ` (${published.spec.version} is still served)` : '');
    log.warn({ reason }, message);
    status.condition({ type: 'PluginInstalled', status: false, reason, message });
    // An earlier Warning would go on saying that the replicas' copies are served.
    if (!hasArchives) status.removeCondition('Warning');
    requeueAfter(withJitter(Math.min(this.#backoff.delayFor(name), MAX_RETRY_MS[reason])));
    if (this.awaitsCopy(name)) requeueAfter(MAX_COPY_RETRY_MS);
  }
}

function reportInstalled(name: string, warnings: readonly Warning[], { status }: Context): void {
  const ready = `plugin ${name} is ready to be served`;
  status.condition({ type: 'PluginInstalled', status: true, reason: 'Installed', message: ready });
  const message = warnings.map((warning) => warning.message).join(' ');
  status.flag('Warning', warnings[0] && { reason: warnings[0].reason, message });
}
